# shellcheck shell=bash
# The commands of ./dev that measure time and size.

command_kernels() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    build build kernel_harness "${TEST_OPTIONS[@]}"

    if (($# == 0)); then
        build/tests/kernel_harness >&2
    fi
    build/tests/kernel_harness --time "$@"
}

command_bench() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel
    build build runnel_shared
    build build fma_peak
    if [[ " $*" == *" --device"* ]]; then
        build build runnel_opencl
    fi

    # LiteRT's converter pins old versions of what is installed already, and runs well on these.
    python -m pip install -q --disable-pip-version-check --no-deps --ignore-requires-python \
        -r requirements-converter.txt >&2

    # The arguments' paths are the caller's.
    export PYTHONPATH=$PWD RUNNEL_BUILD=${RUNNEL_BUILD:-$PWD/build}
    cd "$caller_folder"
    python -m bench "$@"
}

command_bench_operators() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel_shared

    python -m bench.operators "$@"
}

command_bench_cache() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel_shared

    export PYTHONPATH=$PWD RUNNEL_BUILD=${RUNNEL_BUILD:-$PWD/build}
    cd "$caller_folder"
    python -m bench.caching "$@"
}

command_bench_compiled() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel
    build build runnel_shared

    export PYTHONPATH=$PWD RUNNEL_BUILD=${RUNNEL_BUILD:-$PWD/build}
    cd "$caller_folder"
    python -m bench.compiled "$@"
}

command_bench_decoding() {
    need_packages "${BUILD_PACKAGES[@]}" g++
    need_python .venv-bench requirements-bench.txt
    build build runnel_shared

    # pip compiles llama.cpp for this processor, which takes minutes, so only this command does it.
    python -m pip install -q --disable-pip-version-check -r requirements-decoding.txt >&2
    python -m bench.decoding "$@"
}

command_bench_generating() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel_python

    RUNNEL_LIBRARY_DIR=build PYTHONPATH=python python -m bench.generating "$@"
}

command_bench_python() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel_python

    # The decoder's files are those of bench-decoding, whose peer is not needed here.
    python -m pip install -q --disable-pip-version-check -c requirements-decoding.txt gguf >&2
    RUNNEL_LIBRARY_DIR=build PYTHONPATH=python python -m bench.calls "$@"
}

command_bench_web() {
    source scripts/ports/wasm.sh
    need_packages cmake ninja-build pkg-config protobuf-c-compiler
    need_wasm_tools
    need_python .venv-bench requirements-bench.txt

    build_port wasm runnel_web
    make_package build-wasm/web
    RUNNEL_NODE=${NODE[*]} python -m bench.web "$@"
}

command_bench_streams() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel
    build build time_streams

    python -m bench.streams
}

# The arguments' paths are the caller's, so this also goes back to their folder.
prepare_for_text() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel_python
    python -m pip install -q --disable-pip-version-check --no-deps -r requirements-text.txt >&2

    export PYTHONPATH=$PWD:$PWD/python RUNNEL_LIBRARY_DIR=$PWD/build
    cd "$caller_folder"
}

command_tokenizers() {
    prepare_for_text
    python -m bench.tokenizing "$@"
}

command_templates() {
    local script=$PWD/tests/python/chat/against_transformers.py
    prepare_for_text
    python "$script" "$@"
}

command_costs() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel
    build build runnel_shared

    python -m bench.costs "$@"
}
