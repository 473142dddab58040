# The sources and kernel tables for 32-bit ARM. Only its vector table is compiled for NEON, so the
# same library runs on a processor without it.

add_processor_sources(runtime/os/arm/*.c runtime/os/${system_name}/arm/*.c runtime/os/plain/halves.c)

# This NEON takes denormals as zero. Elementwise operators can tell them apart, as in
# log(x * x + 1e-40), so they keep the scalar kernels.
set(neon_families ${all_families})
list(REMOVE_ITEM neon_families activation elementwise)
add_partial_table(neon scalar "${neon_families}" ops/kernels/simd/neon_armv7.h -mfpu=neon)

# The two must round alike, so neither fuses a multiply-add, even where the toolchain would.
if(TARGET runnel_scalar)
    target_compile_options(runnel_scalar PRIVATE -mfpu=vfpv3-d16)
endif()
