# Cross-builds for ARMv7 with hardware floats and glibc, with Debian's gcc-arm-linux-gnueabihf.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR armv7l)
set(CMAKE_C_COMPILER arm-linux-gnueabihf-gcc)

# The host's libraries are for another processor.
set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
