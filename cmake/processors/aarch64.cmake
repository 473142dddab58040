# The sources and kernel tables for AArch64.

add_processor_sources(runtime/os/aarch64/*.c runtime/os/${system_name}/aarch64/*.c)

add_kernel_table(neon ops/kernels/simd/neon.h)
add_byte_dot_table(neon_dot neon ops/kernels/simd/neon.h -march=armv8.2-a+dotprod)
