# The kernels and what they stand on, as `kernel_objects`, which the kernel harness links alone.
# ops/kernels/vector/*.c is compiled once per table, each time against another vector layer.

file(GLOB kernel_sources CONFIGURE_DEPENDS runtime/base/*.c ops/kernels/*.c)
file(GLOB vector_sources CONFIGURE_DEPENDS ops/kernels/vector/*.c)

add_library_objects(runnel_kernels ${kernel_sources})
set(kernel_objects $<TARGET_OBJECTS:runnel_kernels>)

# add_kernel_table(NAME SIMD_HEADER [COMPILER_OPTION ...]). A later table is preferred at run time.
function(add_kernel_table name header)
    add_library_objects(runnel_${name} ${vector_sources})
    target_compile_definitions(runnel_${name} PRIVATE RN_TABLE=${name} RN_SIMD_HEADER="${header}")

    # Only vec_fma may fuse. A compiler that chose for itself would round a tail unlike its loop.
    target_compile_options(runnel_${name} PRIVATE -ffp-contract=off ${ARGN})

    set(kernel_tables "TABLE(${name})${kernel_tables}" PARENT_SCOPE)
    set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:runnel_${name}> PARENT_SCOPE)
endfunction()

add_kernel_table(scalar ops/kernels/simd/scalar.h)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
    add_kernel_table(neon ops/kernels/simd/neon.h)
elseif(RUNNEL_EMULATE_AVX512)
    add_kernel_table(avx512 tests/support/emulated_avx512.h -mavx2 -mfma -O1 -Wno-psabi)
else()
    set(avx512_options -mfma -mavx512f -mavx512bw -mavx512dq -mavx512vl)
    add_kernel_table(avx2 ops/kernels/simd/avx2.h -mavx2 -mfma)
    add_kernel_table(avx512 ops/kernels/simd/avx512.h ${avx512_options})
endif()

set_property(SOURCE ops/kernels/kernels.c PROPERTY COMPILE_DEFINITIONS "RN_TABLES=${kernel_tables}")

# Only OpenBLAS's header is needed here. The library is loaded when a model first needs it.
pkg_check_modules(OPENBLAS REQUIRED openblas)
target_include_directories(runnel_kernels SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})
