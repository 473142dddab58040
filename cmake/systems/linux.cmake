# What a build for Linux takes. Each system has such a file, which sets the same variables.

# The files that implement the headers of runtime/os/, and the one that has numbers.h.
set(system_sources runtime/os/posix/*.c runtime/os/linux/*.c)
set(system_numbers_source runtime/os/linux/numbers.c)

# Otherwise, 32-bit glibc cannot even describe a file of 2 GiB, or one that is dated after 2038.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    add_compile_definitions(_FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()

find_package(Threads REQUIRED)
set(system_libraries m Threads::Threads ${CMAKE_DL_LIBS})

# What makes the linker drop the code that nothing calls.
set(system_prune_options LINKER:--gc-sections)

# Binding a function at its first call would stall an audio callback.
set(system_shared_options LINKER:-z,now)
