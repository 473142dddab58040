# Builds for WebAssembly with SIMD128, with Debian's clang-19, lld-19, wasi-libc and
# libclang-rt-19-dev-wasm32.

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
set(CMAKE_SYSTEM_NAME WASI)
set(CMAKE_SYSTEM_PROCESSOR wasm32)
set(CMAKE_C_COMPILER clang-19)
set(CMAKE_C_COMPILER_TARGET wasm32-wasi)

# Every engine that has SIMD128 has the other features too.
set(CMAKE_C_FLAGS_INIT "-msimd128 -mbulk-memory -mnontrapping-fptoint")

# The host's libraries are of no use.
set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
