# The sources and kernel tables for AArch64.

add_processor_sources(runtime/os/aarch64/*.c runtime/os/${system_name}/aarch64/*.c)

set(neon ops/kernels/simd/neon_aarch64.h)
add_kernel_table(neon ${neon})
add_byte_dot_table(neon_dot neon ${neon} -march=armv8.2-a+dotprod)
add_byte_dot_table(neon_i8mm neon ${neon} -march=armv8.2-a+dotprod+i8mm)
