# The generator behind `runnel compile`, and the engine's source that it embeds.

file(GLOB codegen_sources CONFIGURE_DEPENDS codegen/*.c codegen/source/*.c)
list(APPEND codegen_sources
    codegen/drivers/fixed_plan.c codegen/drivers/sized_bind.c codegen/drivers/whole_signal.c)

set(text_folder ${PROJECT_BINARY_DIR}/generated/texts)

# The system's headers are empty here, so that their macros are left to the compiler of the target.
set(stub_folder ${text_folder}/include)
foreach(header arm_neon cpuid errno float immintrin inttypes limits math stdalign stdarg stdatomic
        stdbool stddef stdint stdio stdlib string wasm_simd128 xmmintrin)
    file(CONFIGURE OUTPUT ${stub_folder}/${header}.h CONTENT "")
endforeach()

file(GLOB_RECURSE engine_headers CONFIGURE_DEPENDS
    include/*.h runtime/*.h ops/*.h ops/*.def codegen/*.h)

# add_text(NAME SOURCES [DEFINITION ...]) has the preprocessor join these files into one text.
function(add_text name sources)
    set(includes "")
    foreach(source ${sources})
        string(APPEND includes "#include \"${source}\"\n")

        file(STRINGS ${PROJECT_SOURCE_DIR}/${source} macros REGEX "^#define ")
        string(REGEX MATCHALL "#define [A-Za-z0-9_]+" macros "${macros}")
        list(TRANSFORM macros REPLACE "#define (.*)" "#undef \\1\n")
        string(APPEND includes ${macros})
    endforeach()
    file(CONFIGURE OUTPUT ${text_folder}/${name}.c CONTENT "${includes}" @ONLY)

    list(TRANSFORM ARGN PREPEND -D OUTPUT_VARIABLE definitions)
    list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/)
    add_custom_command(OUTPUT ${text_folder}/${name}
        COMMAND ${CMAKE_C_COMPILER} -E -std=c11 -undef -nostdinc -Werror=undef ${definitions}
            -I. -Iinclude -I${stub_folder} -I${PROJECT_BINARY_DIR}
            ${text_folder}/${name}.c -o ${text_folder}/${name}
        DEPENDS ${text_folder}/${name}.c ${sources} ${engine_headers}
        WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM)
    set(texts ${texts} ${text_folder}/${name} PARENT_SCOPE)
endfunction()

# What a compiled model can hold. Later files replace the functions of earlier ones.
file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} runtime/*.c ops/*.c)
list(FILTER engine_sources EXCLUDE REGEX
    "^runtime/(os|optimize)/|^ops/(text|search|sequence|kernels/vector)/")
list(FILTER engine_sources EXCLUDE REGEX "^ops/(registry|ml/maps|kernels/blas|kernels/kernels)\\.c$")
list(FILTER engine_sources EXCLUDE REGEX
    "^runtime/base/(allocator|arena|crew|lazy_library|mapping|status|thread_pool|workers)\\.c$")
file(GLOB own_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ops/text/lookup.c ops/text/murmur_hash.c ops/text/tfidf.c
    runtime/os/x86_64/*.c runtime/os/aarch64/[fh]*.c runtime/os/arm/float_mode.c
    runtime/os/wasm32/float_mode.c runtime/os/plain/*.c codegen/bare/*.c codegen/drivers/*.c)
add_text(engine "${engine_sources};${own_sources}")

# The table comes last, after the families that it points at.
file(GLOB family_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ops/kernels/vector/*.c)
list(REMOVE_ITEM family_sources ops/kernels/vector/table.c)
list(APPEND family_sources ops/kernels/vector/table.c)
list(TRANSFORM all_families REPLACE ".+" "RN_HAS_\\0=1" OUTPUT_VARIABLE has_families)

# add_kernel_text(NAME TABLE SIMD_HEADER [DEFINITION ...]), with what the table's options define.
macro(add_kernel_text name table header)
    add_text(kernels_${name} "${family_sources}" RN_TABLE=${table}
        "RN_SIMD_HEADER=\"ops/kernels/simd/${header}\"" true=1 false=0 ${has_families} ${ARGN})
endmacro()

set(byte_dot RN_TABLE_HAS_BYTE_DOT)
add_kernel_text(scalar scalar scalar.h)
add_kernel_text(avx2 avx2 avx2.h __AVX2__)
add_kernel_text(avx512 avx512 avx512.h __AVX2__ __AVX512F__)
add_kernel_text(avx512_vnni avx512_vnni avx512.h __AVX2__ __AVX512F__ __AVX512VNNI__ ${byte_dot})
add_kernel_text(neon neon neon_aarch64.h)
add_kernel_text(neon_dot neon_dot neon_aarch64.h ${byte_dot})
add_kernel_text(neon_i8mm neon_i8mm neon_aarch64.h ${byte_dot} __ARM_FEATURE_MATMUL_INT8)
add_kernel_text(simd128 simd128 simd128.h)

# As in cmake/processors/arm.cmake, two families stay scalar.
list(FILTER family_sources EXCLUDE REGEX "/(activation|elementwise)\\.c$")
add_kernel_text(armv7 neon neon_armv7.h rn_activation_kernels_neon=rn_activation_kernels_scalar
    rn_elementwise_kernels_neon=rn_elementwise_kernels_scalar)

file(GLOB templates CONFIGURE_DEPENDS codegen/templates/*.in)
add_custom_command(OUTPUT ${text_folder}/embedded_texts.c
    COMMAND ${CMAKE_COMMAND} "-DFILES=${texts};${templates}" -DHIDDEN=${PROJECT_BINARY_DIR}
        -DOUTPUT=${text_folder}/embedded_texts.c -P ${PROJECT_SOURCE_DIR}/cmake/embed_texts.cmake
    DEPENDS ${texts} ${templates} cmake/embed_texts.cmake VERBATIM)

# It is there to be right, not fast, and so is built in the quickest way that still inlines.
add_library(runnel_stand_in OBJECT ${vector_sources})
target_compile_definitions(runnel_stand_in PRIVATE
    RN_TABLE=stand_in RN_SIMD_HEADER="codegen/stand_in/four_lanes.h")
target_compile_options(runnel_stand_in PRIVATE -Og -ffp-contract=off -fno-sanitize=all
    $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>)

add_library(runnel_codegen STATIC
    ${codegen_sources} ${text_folder}/embedded_texts.c $<TARGET_OBJECTS:runnel_stand_in>)
target_compile_definitions(runnel_codegen PRIVATE RN_PROCESSOR="${processor}")
target_link_libraries(runnel_codegen PUBLIC runnel_static)

# Only compiled models link these. They are built for the warnings and for the linter.
if(RUNNEL_BUILD_TESTS)
    file(GLOB bare_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
        codegen/bare/*.c codegen/drivers/*.c)
    list(REMOVE_ITEM bare_sources ${codegen_sources})
    add_library(runnel_bare OBJECT ${bare_sources})
endif()
