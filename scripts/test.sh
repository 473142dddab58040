# shellcheck shell=bash
# The commands of ./dev that run tests on this machine's own builds.

run_tests() {
    local folder=$1

    announce "Testing $folder"
    ctest --test-dir "$folder" --parallel "$(nproc)" --output-on-failure --no-tests=error
    RUNNEL_BUILD=$PWD/$folder python -m pytest -q --numprocesses auto
    python -m tests.conformance.suite "$folder/runnel"
}

# run_cases BUILD_FOLDER ISA DIR ...
run_cases() {
    local folder=$1 isa=$2 threads optimizer
    shift 2

    for threads in 1 2; do
        for optimizer in "" --no-optimize; do
            local mode=(--threads "$threads" --isa "$isa" ${optimizer:+"$optimizer"})
            "$folder/runnel" test "${mode[@]}" -- "$@" | sed "/^ok /d; s|^|$folder ${mode[*]}: |"
        done
    done
}

# Fills `case_folders` from the caller's paths.
find_case_folders() {
    local folder
    for folder in "$@"; do
        case_folders+=("$(cd "$caller_folder" && realpath -e -- "$folder")")
    done
}

command_test() {
    local folder case_folders=()
    find_case_folders "$@"

    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SOUND_TOOLS[@]}" "${OPENCL_DRIVER[@]}"

    # Installing the Python tools and ONNX's cases mostly waits, so it goes on while the builds do.
    {
        need_python .venv requirements.txt
        python -m tests.conformance.cases
    } &
    build build all "${TEST_OPTIONS[@]}"
    build build-asan all "${TEST_OPTIONS[@]}" -DRUNNEL_SANITIZE=address,undefined
    wait $!
    need_python .venv requirements.txt

    for folder in build build-asan; do
        run_tests "$folder"
        if ((${#case_folders[@]} > 0)); then
            run_cases "$folder" scalar "${case_folders[@]}" &
            run_cases "$folder" best "${case_folders[@]}"
            wait $!
        fi
    done
}

command_test_device() {
    local case_folders=() pytest=(python -m pytest -q --numprocesses auto)
    find_case_folders "$@"

    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${OPENCL_DRIVER[@]}" oclgrind
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"
    export RUNNEL_TEST_DEVICE=${RUNNEL_TEST_DEVICE:-opencl} RUNNEL_OPENCL_CACHE=$PWD/build/programs

    announce "Testing on $RUNNEL_TEST_DEVICE"
    "${pytest[@]}" tests/devices
    "${pytest[@]}" -k "not stream" tests/ops/{attention,control,conv,elementwise,linalg} \
        tests/ops/{movement,norm,reduce} tests/ops/*_test.py
    python -m tests.conformance.suite build/runnel --device "$RUNNEL_TEST_DEVICE"
    python tests/support/random_graphs.py 500
    if ((${#case_folders[@]} > 0)); then
        build/runnel test --device "$RUNNEL_TEST_DEVICE" -- "${case_folders[@]}" | sed '/^ok /d'
    fi

    # Oclgrind cannot run some of what its own optimizer makes.
    announce "Testing the kernels under Oclgrind, in work-groups of both sizes"
    export RUNNEL_TEST_DEVICE=opencl OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so \
        OCLGRIND_BUILD_OPTIONS=-cl-opt-disable OCLGRIND_CHECK_API=1 OCLGRIND_DATA_RACES=1 \
        OCLGRIND_UNIFORM_WRITES=1
    OCLGRIND_MAX_WGSIZE=256 "${pytest[@]}" tests/devices/kernels_test.py
    OCLGRIND_MAX_WGSIZE=64 "${pytest[@]}" tests/devices/kernels_test.py tests/devices/thorough/edges_test.py
}

command_fuzz() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" clang libclang-rt-dev llvm
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"
    build build-fuzz fuzz_targets -DCMAKE_C_COMPILER=clang -DRUNNEL_BUILD_TESTS=ON \
        -DRUNNEL_FUZZ=ON -DRUNNEL_SANITIZE=address,undefined

    python tests/fuzz/campaign.py "$@"
}

command_limits() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"

    ctest --test-dir build --tests-regex 'limits|interrupt' --output-on-failure --no-tests=error
    python -m pytest -q --numprocesses auto tests/cli/limits_test.py tests/compiler/import/limits_test.py
}

command_coverage() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SOUND_TOOLS[@]}" "${OPENCL_DRIVER[@]}"
    need_python .venv requirements.txt
    build build-coverage all "${TEST_OPTIONS[@]}" -DRUNNEL_COVERAGE=ON

    find build-coverage -name '*.gcda' -delete
    run_tests build-coverage >&2
    gcovr --config cmake/gcovr.cfg build-coverage
}

command_conformance() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel

    python -m tests.conformance.suite build/runnel "$@"
}

command_compat() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel
    build build runnel_python

    python -m pytest -q tests/compat
}

command_graphs() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel

    python tests/support/random_graphs.py "$@"
}

command_differential() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel

    python tests/support/differential.py "$@"
}

command_streams() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"

    RUNNEL_STREAMS=${1:-1000} python -m pytest -q --numprocesses auto tests/runtime/stream/random_test.py
}

command_compiled() {
    local count=${1:-300} case_folders=()
    find_case_folders "${@:2}"

    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"

    local targets=scalar
    ! grep -qw avx2 /proc/cpuinfo || targets+=" avx2"
    RUNNEL_TARGETS=$targets RUNNEL_COMPILED=$count \
        RUNNEL_CASES=$(IFS=: && echo "${case_folders[*]}") \
        python -m pytest -q -rP --numprocesses auto tests/codegen
}

command_cache() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build all "${TEST_OPTIONS[@]}"

    local cases
    cases=${1:+$(cd "$caller_folder" && realpath "$1")}
    RUNNEL_CACHE_SHARE=1 RUNNEL_CACHE_CASES=$cases python -m pytest -q tests/python/cache
}

command_faults() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    need_python .venv requirements.txt

    # Installing the serial build could make it the whole machine's OpenBLAS.
    local serial=$PWD/.cache/openblas-serial
    if [[ ! -d $serial/usr ]]; then
        announce "Unpacking libopenblas0-serial into $serial"
        mkdir -p "$serial"
        (cd "$serial" && apt-get -qq download libopenblas0-serial && dpkg -x ./*.deb . && rm ./*.deb)
    fi
    serial=$(echo "$serial"/usr/lib/*/openblas-serial)

    local target folder
    for target in runnel fault_probe; do
        build build "$target" "${TEST_OPTIONS[@]}"
        build build-asan "$target" "${TEST_OPTIONS[@]}" -DRUNNEL_SANITIZE=address,undefined
    done
    for folder in build build-asan; do
        announce "Testing $folder"
        RUNNEL_BUILD=$PWD/$folder RUNNEL_ALL_FAULTS=1 RUNNEL_SERIAL_BLAS=$serial \
            python -m pytest -q --numprocesses auto tests/faults
    done

    # Unoptimized code builds soonest, and keeps every access for the sanitizer to see.
    build build-tsan fault_probe "${TEST_OPTIONS[@]}" -DRUNNEL_SANITIZE=thread -DCMAKE_BUILD_TYPE=None
    cmake --build build-tsan --target runtime_base_workers_test runtime_stream_static_input_test
    build-tsan/tests/runtime_base_workers_test
    build-tsan/tests/runtime_stream_static_input_test
    RUNNEL_BUILD=$PWD/build-tsan python -m pytest -q tests/faults/sharing_test.py
}

command_zoo() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel

    python -m models.zoo "$@"
}

command_exports() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv-bench requirements-bench.txt
    build build runnel

    python -m models.exports "$@"
}

command_jobs() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}" "${SOUND_TOOLS[@]}" espeak-ng

    # The model builder of onnxruntime-genai needs a newer transformers than Optimum allows.
    need_python .venv-bench requirements-bench.txt
    GENAI_PYTHON=${GENAI_PYTHON:-$(command -v python)}
    export GENAI_PYTHON

    need_python .venv-jobs requirements-jobs.txt
    build build all "${TEST_OPTIONS[@]}"

    python -m pytest -v tests/jobs "$@"
}
