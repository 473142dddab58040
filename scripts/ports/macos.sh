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

lint_macos() {
    local headers=$PWD/.cache/zig/ziglang/lib/libc/include/any-macos-any
    lint_port "$1" 'runtime/os/(darwin|aarch64)/' "--extra-arg=-isystem$headers"
}

port() {
    need_zig
    local targets="runnel_shared example_run_model" processor

    if [[ $1 == quick ]]; then
        build_quickly macos-quick "$targets" -DRUNNEL_KERNEL_TABLES=scalar -DCMAKE_C_FLAGS=-fno-sanitize=undefined
        return
    fi

    for processor in arm64 x86_64; do
        build_port "macos-$processor" "$targets" -DCMAKE_OSX_ARCHITECTURES="$processor"
    done
    lint_macos build-macos-arm64
}
