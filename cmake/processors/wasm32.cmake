# The sources and kernel tables for WebAssembly.

add_processor_sources(runtime/os/wasm32/*.c runtime/os/plain/halves.c)

add_kernel_table(simd128 ops/kernels/simd/simd128.h)
add_kernel_table(relaxed ops/kernels/simd/simd128.h -mrelaxed-simd)
