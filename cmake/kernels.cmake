# Compiles ops/kernels/vector/*.c once per instruction set, each time against another vector layer.

file(GLOB vector_sources CONFIGURE_DEPENDS ops/kernels/vector/*.c)

function(add_kernel_table isa)
    add_library(runnel_${isa} OBJECT ${vector_sources})
    set_target_properties(runnel_${isa} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        C_VISIBILITY_PRESET hidden)
    target_compile_definitions(runnel_${isa} PRIVATE
        RN_TABLE=${isa}
        RN_SIMD_HEADER="ops/kernels/simd/${isa}.h")

    # Only vec_fma may fuse. A compiler that chose for itself would round a tail unlike its loop.
    target_compile_options(runnel_${isa} PRIVATE -ffp-contract=off ${ARGN})

    string(TOUPPER ${isa} upper_isa)
    target_compile_definitions(runnel_objects PRIVATE RN_HAS_${upper_isa}_TABLE)
    set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:runnel_${isa}> PARENT_SCOPE)
endfunction()

add_kernel_table(scalar)

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_kernel_table(avx2 -mavx2 -mfma)
endif()

# Only OpenBLAS's header is needed here. The library is loaded when a model first needs it.
pkg_check_modules(OPENBLAS REQUIRED openblas)
target_include_directories(runnel_objects SYSTEM PRIVATE ${OPENBLAS_INCLUDE_DIRS})
