# shellcheck shell=bash
# Linux with musl.

port() {
    need_packages musl-tools
    build_port musl runnel_static
}
