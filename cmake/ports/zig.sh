#!/usr/bin/env bash
# Runs Zig, which has words of its own for a processor's extensions.
set -euo pipefail

words=()
for word in "$@"; do
    case $word in
    -march=armv8.2-a*) words+=("-mcpu=apple_m1${word#-march=armv8.2-a}") ;;
    -mavx512f) words+=("$word" -mevex512) ;;
    *) words+=("$word") ;;
    esac
done
exec zig "${words[@]}"
