# What a build for macOS takes. See linux.cmake for what each variable means.

set(system_sources runtime/os/posix/*.c runtime/os/darwin/*.c)
set(system_numbers_source runtime/os/darwin/numbers.c)

# POSIX's names for a file's times are newer than this system's.
add_compile_definitions(_DARWIN_C_SOURCE st_mtim=st_mtimespec st_ctim=st_ctimespec)

# Threads, mathematics and the dynamic linker are all in the C library.
set(system_libraries "")
set(system_prune_options LINKER:-dead_strip)

# The linker binds functions at load by itself, for macOS 12 and later.
set(system_shared_options "")

# Each processor has kernel tables of its own.
if(CMAKE_OSX_ARCHITECTURES MATCHES ";")
    message(FATAL_ERROR "Build Runnel for each processor in a folder of its own, and join the "
        "libraries with lipo.")
elseif(CMAKE_OSX_ARCHITECTURES)
    set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})
endif()
