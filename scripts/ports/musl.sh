# shellcheck shell=bash
# Linux with musl. Its programs are linked statically, and run on this machine.

check_static_example() {
    local example=$1/examples/run_model
    [[ $(readelf --program-headers "$example") != *INTERP* ]] || fail "$example is not static"
    [[ $(env -i "$example" | wc -l) -gt 0 ]] || fail "$example printed nothing"
}

port() {
    need_packages musl-tools

    if [[ $1 == quick ]]; then
        build_quickly musl-quick "port_runner example_run_model" -DRUNNEL_KERNEL_TABLES=scalar
        check_static_example build-musl-quick
        drive_port clip build-musl-quick/tests/port_runner
        return
    fi

    build_port musl "kernel_harness port_runner example_run_model"
    check_static_example build-musl
    build-musl/tests/kernel_harness
    drive_port clip,conformance,streams build-musl/tests/port_runner
    lint_port build-musl tests/ports/plain/
}
