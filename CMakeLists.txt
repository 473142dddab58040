cmake_minimum_required(VERSION 3.20)
project(Runnel VERSION 0.1.0 LANGUAGES C)

option(RUNNEL_BUILD_CLI "Build the runnel command" ON)
option(RUNNEL_BUILD_CARD "Build the library for model cards, which the command needs" ON)
option(RUNNEL_BUILD_TESTS "Build the tests and examples" OFF)
option(RUNNEL_EMULATE_AVX512 "For tests: build the AVX-512 kernels from AVX2 and plain C" OFF)
option(RUNNEL_WERROR "Treat warnings as errors" OFF)
set(RUNNEL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

include(cmake/compiler.cmake)
include(cmake/library.cmake)

if(RUNNEL_BUILD_CARD OR RUNNEL_BUILD_CLI)
    include(cmake/card.cmake)
endif()

if(RUNNEL_BUILD_CLI)
    include(cmake/cli.cmake)
endif()

add_executable(time_streams EXCLUDE_FROM_ALL bench/time_streams.c)
target_link_libraries(time_streams PRIVATE runnel_static)

# It measures the machine that builds it, whatever the library's kernels make of that machine.
add_executable(fma_peak EXCLUDE_FROM_ALL bench/fma_peak.c)
target_compile_options(fma_peak PRIVATE -march=native -ffp-contract=fast)
set_target_properties(time_streams fma_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)

if(RUNNEL_BUILD_TESTS)
    enable_testing()
    include(cmake/tests.cmake)
endif()
