# The kernels and what they stand on, as `kernel_objects`, which the kernel harness links alone.
# ops/kernels/vector/*.c is compiled once per table, each time against another vector layer.

file(GLOB kernel_sources CONFIGURE_DEPENDS
    runtime/os/*.c ${system_sources} runtime/base/*.c ops/kernels/*.c)
file(GLOB vector_sources CONFIGURE_DEPENDS ops/kernels/vector/*.c)

if(RUNNEL_USE_OPENBLAS)
    list(FILTER kernel_sources EXCLUDE REGEX "/blas_plain\\.c$")
else()
    list(FILTER kernel_sources EXCLUDE REGEX "/blas\\.c$")
endif()

add_library_objects(runnel_kernels ${kernel_sources})
set(kernel_objects $<TARGET_OBJECTS:runnel_kernels>)

string(REGEX REPLACE "[, ]+" ";" wanted_tables "${RUNNEL_KERNEL_TABLES}")

# Tells table.c which families to point at, as RN_HAS_gemm=1 and so on.
foreach(source ${vector_sources})
    get_filename_component(family ${source} NAME_WE)
    list(APPEND all_families ${family})
    if(family IN_LIST idle_families)
        set(is_built 0)
    else()
        set(is_built 1)
    endif()
    set_property(SOURCE ops/kernels/vector/table.c APPEND PROPERTY COMPILE_DEFINITIONS
        RN_HAS_${family}=${is_built})
endforeach()

# The families that call vec_dot. Each is named as its file is.
set(byte_dot_families block_gemm integer_gemm)

# add_kernel_table(NAME SIMD_HEADER [COMPILER_OPTION ...]). A later table is preferred at run time.
macro(add_kernel_table name header)
    add_table_objects(${name} ${header} "${vector_sources}" ${ARGN})
endmacro()

# add_partial_table(NAME BASE FAMILIES SIMD_HEADER [COMPILER_OPTION ...]) compiles the families of
# that list. The others are those of the table BASE.
macro(add_partial_table name base own_families header)
    set(own_sources "")
    set(definitions "")
    set(own_names ${own_families} table)

    foreach(source ${vector_sources})
        get_filename_component(family ${source} NAME_WE)
        if(family IN_LIST own_names)
            list(APPEND own_sources ${source})
        else()
            list(APPEND definitions rn_${family}_kernels_${name}=rn_${family}_kernels_${base})
        endif()
    endforeach()

    add_table_objects(${name} ${header} "${own_sources}" ${ARGN})
    if(TARGET runnel_${name})
        if(NOT TARGET runnel_${base})
            message(FATAL_ERROR "RUNNEL_KERNEL_TABLES has ${name}, which also needs ${base}.")
        endif()
        target_compile_definitions(runnel_${name} PRIVATE ${definitions})
    endif()
endmacro()

# add_byte_dot_table(NAME BASE SIMD_HEADER [COMPILER_OPTION ...]). For processors that have an
# instruction for vec_dot.
macro(add_byte_dot_table name base header)
    add_partial_table(${name} ${base} "${byte_dot_families}" ${header} -DRN_TABLE_HAS_BYTE_DOT ${ARGN})
endmacro()

function(add_table_objects name header sources)
    set(known_tables ${known_tables} ${name} PARENT_SCOPE)
    if(RUNNEL_KERNEL_TABLES AND NOT name IN_LIST wanted_tables)
        return()
    endif()

    add_library_objects(runnel_${name} ${sources})
    target_compile_definitions(runnel_${name} PRIVATE RN_TABLE=${name} RN_SIMD_HEADER="${header}")

    # Only vec_fma may fuse. A compiler that chose for itself would round a tail unlike its loop.
    target_compile_options(runnel_${name} PRIVATE -ffp-contract=off ${ARGN})

    # A tile at an edge learns its size at run time, and Clang would report that it stays a loop.
    target_compile_options(runnel_${name} PRIVATE $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

    # On every load of an unrolled tile, these checks double the build's time. AddressSanitizer and
    # the harness's guard pages still catch a bad pointer there.
    if(RUNNEL_SANITIZE)
        target_compile_options(runnel_${name} PRIVATE -fno-sanitize=null,object-size,pointer-overflow)
    endif()

    # A kernel's unrolled branches would crowd out all other coverage.
    if(RUNNEL_FUZZ)
        target_compile_options(runnel_${name} PRIVATE -fno-sanitize=fuzzer-no-link)
    endif()

    set(kernel_tables "TABLE(${name})${kernel_tables}" PARENT_SCOPE)
    set(kernel_objects ${kernel_objects} $<TARGET_OBJECTS:runnel_${name}> PARENT_SCOPE)
endfunction()

# add_processor_sources(PATTERN ...) adds the files for runtime/os/'s cpu.h, float_mode.h and halves.h.
function(add_processor_sources)
    file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
    target_sources(runnel_kernels PRIVATE ${sources})
endfunction()

add_kernel_table(scalar ops/kernels/simd/scalar.h)
include(cmake/processors/${processor}.cmake)

foreach(table ${wanted_tables})
    if(NOT table IN_LIST known_tables)
        list(JOIN known_tables ", " names)
        message(FATAL_ERROR "RUNNEL_KERNEL_TABLES has ${table}, but the tables for this kind of "
            "processor are ${names}.")
    endif()
endforeach()

# A program that compiles kernels.c for itself links only the tables that its own property lists.
set_property(TARGET runnel_kernels PROPERTY KERNEL_TABLES "${kernel_tables}")
set_property(SOURCE ops/kernels/kernels.c PROPERTY COMPILE_DEFINITIONS
    "RN_TABLES=$<TARGET_PROPERTY:KERNEL_TABLES>")

# Only OpenBLAS's header is needed here. The library is loaded when a model first needs it.
if(RUNNEL_USE_OPENBLAS)
    pkg_check_modules(RUNNEL_OPENBLAS REQUIRED openblas)
    target_include_directories(runnel_kernels SYSTEM PRIVATE ${RUNNEL_OPENBLAS_INCLUDE_DIRS})
endif()
