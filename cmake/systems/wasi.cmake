# What a build for WASI takes. linux.cmake says what each variable is for.

set(system_sources runtime/os/wasi/*.c runtime/os/posix/bytes.c runtime/os/posix/clock.c
    runtime/os/posix/file.c runtime/os/posix/path.c)
set(system_numbers_source runtime/os/wasi/numbers.c)
set(system_guard_pages_source tests/ports/plain/guard_pages.c)

# The linker prunes by itself. With the stack below the data, running out of it is a trap.
add_link_options(LINKER:--stack-first LINKER:-z,stack-size=1048576)

# Otherwise Clang runs whichever wasm-opt it finds, and an old one fails on relaxed SIMD.
add_link_options(-O0)

# There are no shared libraries, and code that could be in one is larger and slower.
set(CMAKE_C_COMPILE_OPTIONS_PIC "")

# A page waits for every byte. The kernels unroll their own loops, and lose about 2% by this.
add_compile_options($<$<CONFIG:Release>:-Os>)
set(system_is_small TRUE)
