# The language, warnings and sanitizers that every target shares.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2")

if(is_top_level)
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# A host project that chose no build type would otherwise get kernels that are many times slower.
add_compile_options($<$<CONFIG:>:-O2>)

add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes -Wmissing-prototypes)

# Unlike GCC, Clang reports the zeros that a partly designated initializer leaves.
add_compile_options($<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-missing-field-initializers>)

# Nothing reads errno after a math function, and setting it keeps sqrt from being one instruction.
add_compile_options(-fno-math-errno)

# At -O2, GCC vectorizes only loops that need no scalar tail unless it is told otherwise.
add_compile_options(-ftree-vectorize)

if(RUNNEL_WERROR)
    add_compile_options(-Werror)
endif()

# Tracing comparisons finds the magic values of a file, but slows operators many times over.
if(RUNNEL_FUZZ)
    add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=trace-cmp)
    file(GLOB reader_sources loaders/*/*.c pipeline/table/*.c pipeline/text/*/*.c)
    set_property(SOURCE ${reader_sources} PROPERTY COMPILE_OPTIONS
        -Xclang -fsanitize-coverage-trace-cmp)
endif()

if(RUNNEL_COVERAGE)
    add_compile_options(--coverage -fprofile-abs-path)
    add_link_options(--coverage LINKER:--exclude-libs,libgcov.a)
endif()

if(RUNNEL_SANITIZE)
    add_compile_options(-fsanitize=${RUNNEL_SANITIZE} -fno-sanitize-recover=all -g1)
    add_link_options(-fsanitize=${RUNNEL_SANITIZE})

    # The checks' records hold so many pointers that relocating them would take a third of a short run.
    add_link_options($<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>)
endif()
