# The sources and kernel tables for x86-64.

add_processor_sources(runtime/os/x86_64/*.c)

if(RUNNEL_EMULATE_AVX512)
    set(emulated tests/support/emulated_avx512.h -mavx2 -mfma -O1 -Wno-psabi)
    add_kernel_table(avx512 ${emulated})
    add_byte_dot_table(avx512_vnni avx512 ${emulated})
else()
    add_kernel_table(avx2 ops/kernels/simd/avx2.h -mavx2 -mfma -mf16c)

    # Sanitized tiles are slow to compile, and of no use on a machine that cannot run them.
    if(RUNNEL_SANITIZE)
        file(STRINGS /proc/cpuinfo machine_has_avx512 REGEX avx512vl LIMIT_COUNT 1)
    endif()
    if(NOT RUNNEL_SANITIZE OR machine_has_avx512)
        set(avx512 ops/kernels/simd/avx512.h -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
        add_kernel_table(avx512 ${avx512})
        add_byte_dot_table(avx512_vnni avx512 ${avx512} -mavx512vnni)
    endif()
endif()
