# shellcheck shell=bash
# macOS on both processors. Nothing here can run it, so it is only linked.

readonly ZIG_VERSION=0.15.2

need_zig() {
    local folder=$PWD/.cache/zig
    if [[ ! -d $folder/ziglang-$ZIG_VERSION.dist-info ]]; then
        need_python .venv requirements.txt
        announce "Installing Zig into $folder"
        rm -rf "$folder"
        python -m pip install -q --disable-pip-version-check --target "$folder" "ziglang==$ZIG_VERSION" >&2
    fi
    export PATH=$folder/ziglang:$PATH ZIG_GLOBAL_CACHE_DIR=$folder/cache
}

port() {
    need_zig

    local processor
    for processor in arm64 x86_64; do
        build_port "macos-$processor" "runnel_shared example_run_model" -DCMAKE_OSX_ARCHITECTURES="$processor"
    done
}
