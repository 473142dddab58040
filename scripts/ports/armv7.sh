# shellcheck shell=bash
# Linux on ARMv7, under qemu. A Cortex-A8 has the oldest NEON.

port() {
    need_packages gcc-arm-linux-gnueabihf libc6-dev-armhf-cross qemu-user
    local qemu=(qemu-arm -L /usr/arm-linux-gnueabihf -cpu cortex-a8)

    if [[ $1 == quick ]]; then
        build_quickly armv7-quick port_runner
        drive_port clip,sizes "${qemu[@]}" build-armv7-quick/tests/port_runner
        lint_port build-armv7-quick 'runtime/os/(linux/)?arm/|runtime/os/plain/'
        return
    fi

    build_port armv7 "kernel_harness port_runner runnel_shared example_run_model"
    "${qemu[@]}" build-armv7/tests/kernel_harness
    drive_port clip,sizes,conformance,streams "${qemu[@]}" build-armv7/tests/port_runner

    check_compiled armv7
    lint_port build-armv7 'runtime/os/(linux/)?arm/|runtime/os/plain/'

    need_packages "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
    build build port_runner "${TEST_OPTIONS[@]}"
    drive_port wrapping "${qemu[@]}" build-armv7/tests/port_runner
}
