#!/usr/bin/env bash
# Runs Zig, which adds AArch64's extensions to a processor and not to an architecture.
set -euo pipefail

exec zig "${@/#-march=armv8.2-a/-mcpu=apple_m1}"
