#!/usr/bin/env bash
# Runs Zig, which has spellings of its own for AArch64's extensions.
set -euo pipefail

exec zig "${@/#-march=armv8.2-a/-mcpu=generic+v8_2a}"
