port() {
    build_port armv7 "kernel_harness"
    QEMU_LD_PREFIX=/usr/arm-linux-gnueabihf qemu-arm -cpu cortex-a8 build-armv7/tests/kernel_harness --vector-only
}
