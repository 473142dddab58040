# shellcheck shell=bash
# Windows on x86-64, under Wine.

source scripts/ports/windows/libraries.sh

readonly WINDOWS_FILES='.*/windows/.*\.c$'

start_wine() {
    export WINEPREFIX=$PWD/.cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='

    # Wine takes file names and arguments in the locale's encoding.
    export LC_ALL=C.UTF-8

    # Without a server that lingers, each program would start all of Wine's services anew.
    mkdir -p "$WINEPREFIX"
    wineserver --persistent=60 || true
    wine wineboot >/dev/null 2>&1
}

# test_installed FOLDER FILE ...: installs that build, and runs tests of tests/ports/windows/ on it.
test_installed() {
    local folder=$1
    shift
    cmake --install "$folder" --prefix "$folder/installed" >/dev/null

    need_python .venv requirements.txt
    RUNNEL_BUILD=$folder pytest -q "${@/#/tests/ports/windows/}"
}

# The engine alone, with one table of kernels.
port_quickly() {
    build_quickly windows-quick "runnel_shared port_runner system_checks" -DRUNNEL_KERNEL_TABLES=avx2

    wine build-windows-quick/tests/system_checks.exe
    drive_port clip wine build-windows-quick/tests/port_runner.exe
    test_installed build-windows-quick engine_test.py
}

port_wholly() {
    need_packages make
    need_windows_libraries cjson utf8proc libcsv libyaml pcre2 zlib libzip libpng1.6 \
        libjpeg-turbo libogg libvorbis opus flac libsndfile tiff ffmpeg

    build_port windows all -DCMAKE_PREFIX_PATH="$PREFIX" -DRUNNEL_BUILD_CLI=ON \
        -DRUNNEL_PCRE2=link -DRUNNEL_UTF8PROC=link
    mkdir -p build-windows/installed/bin
    cp "$PREFIX"/bin/*.dll build-windows/installed/bin

    wine build-windows/tests/system_checks.exe
    wine build-windows/tests/kernel_harness.exe
    drive_port clip,conformance,streams wine build-windows/tests/port_runner.exe
    test_installed build-windows {engine,libraries,command}_test.py
    lint_port build-windows "$WINDOWS_FILES"
}

port() {
    need_packages clang-19 lld-19 gcc-mingw-w64-x86-64-win32 wine wine64
    start_wine

    if [[ $1 == quick ]]; then
        port_quickly
    else
        port_wholly
    fi
}
