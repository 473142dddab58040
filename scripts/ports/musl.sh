# shellcheck shell=bash
# Linux with musl.

port() {
    need_packages musl-tools
    build_port musl "kernel_harness port_runner example_run_model"
    build-musl/tests/kernel_harness
    drive_port clip,conformance,streams build-musl/tests/port_runner
}
