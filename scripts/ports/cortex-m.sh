# shellcheck shell=bash
# A Cortex-M7 without a system, under qemu. It runs compiled models, and not the library.

port() {
    need_packages gcc-arm-none-eabi picolibc-arm-none-eabi qemu-system-arm

    local seeds=8
    [[ $1 == all ]] || seeds=0
    check_compiled cortex-m "$seeds"
}
