"""Caps for a command that is to refuse quickly. Pass `cap` as a subprocess's preexec_fn."""

import resource

from build_folder import IS_SANITIZED

MIB = 1 << 20


def cap(mebibytes=256):
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20) if IS_SANITIZED else (5, 5))

    # A sanitizer reserves terabytes of addresses.
    if not IS_SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes * MIB, mebibytes * MIB))
