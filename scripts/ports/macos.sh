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

# clang-tidy cannot read Zig's commands, so it gets its own.
lint_macos() {
    need_packages clang-tidy
    announce "Running clang-tidy on the files for macOS"
    find runtime/os/{darwin,aarch64} -name '*.c' -print0 |
        xargs -0 -I {} clang-tidy --quiet {} -- -target arm64-apple-macos12 -std=c11 -I . -I include \
            -D_DARWIN_C_SOURCE -isystem .cache/zig/ziglang/lib/libc/include/any-macos-any 2>&1 |
        sed '/^[0-9]* warnings\? generated\.$/d'
}

port() {
    need_zig
    local targets="runnel_shared example_run_model" processor
    lint_macos

    if [[ $1 == quick ]]; then
        build_quickly macos-quick "$targets" -DRUNNEL_KERNEL_TABLES=scalar -DCMAKE_C_FLAGS=-fno-sanitize=undefined
        return
    fi

    for processor in arm64 x86_64; do
        build_port "macos-$processor" "$targets" -DCMAKE_OSX_ARCHITECTURES="$processor"
    done
}
