# Builds for this machine's processor and musl, with Debian's musl-tools.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_HOST_SYSTEM_PROCESSOR})
set(CMAKE_C_COMPILER musl-gcc)
set(CMAKE_EXE_LINKER_FLAGS_INIT -static)

# The host's libraries are glibc's.
set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
