# shellcheck shell=bash
# The commands of ./dev that test other processors, builds and ways of installing.

# test_foreign_tables FOLDER ISA SCOPE: SCOPE is "kernels" to leave out ONNX's suite. The caller's
# `cmake_options` configure the folder, and its `emulator`, if any, runs the programs.
test_foreign_tables() {
    local folder=$1 isa=$2 scope=$3

    build "$folder" kernel_harness "${TEST_OPTIONS[@]}" "${cmake_options[@]}"
    if [[ $scope == kernels ]]; then
        ${emulator:+"$emulator"} "$folder/tests/kernel_harness" --vector-only
        return
    fi
    ${emulator:+"$emulator"} "$folder/tests/kernel_harness"

    need_python .venv requirements.txt
    build "$folder" runnel
    RUNNEL_EMULATOR=$emulator python -m tests.conformance.suite "$folder/runnel" --isa "$isa"
}

command_test_arm() {
    need_packages "${BUILD_PACKAGES[@]}" "${ARM_TOOLS[@]}"
    local root=$PWD/.cache/arm64
    need_arm_libraries "$root"

    local emulator=qemu-aarch64 cmake_options=(
        --toolchain cmake/aarch64.cmake -DRUNNEL_FETCH_PROTOBUF_C=OFF
    )
    export QEMU_LD_PREFIX=$root
    export QEMU_SET_ENV=LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu/openblas-pthread
    test_foreign_tables build-arm neon "${1:-all}"
    if [[ ${1:-all} == all ]]; then
        unset QEMU_LD_PREFIX QEMU_SET_ENV
        check_compiled "neon neon-dot neon-i8mm"
    fi
}

command_test_avx512() {
    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"

    # Every processor with VNNI has the rest, and so runs all of the AVX-512 tables itself.
    local emulator='' folder=build cmake_options=(-DRUNNEL_EMULATE_AVX512=OFF)
    if ! grep -qw avx512_vnni /proc/cpuinfo; then
        need_packages libsimde-dev
        folder=build-avx512
        cmake_options=(-DRUNNEL_EMULATE_AVX512=ON)
    fi
    test_foreign_tables "$folder" avx512 "${1:-all}"
}

command_small() {
    need_packages "${BUILD_PACKAGES[@]}"
    need_python .venv requirements.txt
    build build runnel

    python -m pytest -q --capture=no tests/small "$@"
}

# The root gets the host's resolver and certificate authorities, and nothing else of it.
command_fresh() {
    ((EUID == 0)) || fail "only root can make a Debian root and enter it"
    need_packages debootstrap git

    local root=$PWD/.cache/fresh
    rm -rf --one-file-system "$root"
    announce "Making $root"
    debootstrap --variant=minbase bookworm "$root" >&2
    cp -r --parents /usr/local/share/ca-certificates "$root"
    git archive --prefix=runnel/ HEAD | tar -x -C "$root"

    unshare --mount --pid --fork --mount-proc="$root/proc" \
        env PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/root RUNNEL_VENV= \
        chroot "$root" sh -ec 'mount -t devpts devpts /dev/pts; mount -r -t sysfs sysfs /sys
            cd /runnel; ./dev demo; ./dev test'
    rm -rf --one-file-system "$root"
}

command_packages() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" ccache dpkg-dev file g++ git
    (command_wheel)
    need_conda "$PWD/.cache/wheel/python" python=3.11 pip
    need_python .venv requirements.txt

    python -m pytest -v tests/packages "$@"
}

command_clients() {
    # OpenCV links the last two.
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}" libgl1 libglib2.0-0
    need_python .venv-clients requirements-clients.txt
    build build runnel_python

    python -m pip install -q --disable-pip-version-check --no-deps \
        -r requirements-clients-bare.txt >&2
    python -m pytest -v tests/clients/python -k "${1:-}"
}

command_clients_c() {
    need_packages "${BUILD_PACKAGES[@]}" g++
    need_python .venv-bench requirements-bench.txt
    build build runnel_onnxruntime
    python -m pip install -q --disable-pip-version-check --no-deps -r requirements-clients-c.txt >&2

    # ONNX Runtime's wheel has its library, but no headers.
    if [[ -z ${ONNXRUNTIME_INCLUDE:-} ]]; then
        need_conda "$PWD/.cache/onnxruntime" 'onnxruntime-cpp=1.24.2=*_cpu'
        export ONNXRUNTIME_INCLUDE=$PWD/.cache/onnxruntime/include/onnxruntime/core/session
    fi
    python -m pytest -v tests/clients/native -k "${1:-}"
}

command_test_ray() {
    need_packages "${BUILD_PACKAGES[@]}" "${PYTHON_PACKAGES[@]}"
    need_python .venv-ray requirements-ray.txt
    build build runnel_python

    python -m pytest -q tests/cluster
}
