cmake_minimum_required(VERSION 3.20)
project(Runnel VERSION 0.1.0 LANGUAGES C)

# As part of another project, Runnel adds its libraries and changes nothing else.
string(COMPARE EQUAL "${PROJECT_SOURCE_DIR}" "${CMAKE_SOURCE_DIR}" is_top_level)

option(RUNNEL_BUILD_CLI "Build the runnel command" ${is_top_level})
option(RUNNEL_BUILD_CARD "Build the library for model cards, which the command needs"
    ${is_top_level})
option(RUNNEL_BUILD_PIPELINE "Beside that, build the library that carries cards out"
    ${is_top_level})
option(RUNNEL_BUILD_PYTHON "Beside those, build the Python package's modules, if Python has headers"
    ${is_top_level})
option(RUNNEL_BUILD_ONNXRUNTIME "Build libonnxruntime.so, which serves ONNX Runtime's C API"
    ${is_top_level})
option(RUNNEL_BUILD_OPENCL "Build librunnel-opencl, for GPUs, if OpenCL's headers are there"
    ${is_top_level})
option(RUNNEL_BUILD_TESTS "Build the tests and examples" OFF)
option(RUNNEL_INSTALL "Add the rules for installing and packaging" ${is_top_level})
option(RUNNEL_FETCH_PROTOBUF_C "Compile protobuf-c's source in, rather than link the system's"
    ${CMAKE_CROSSCOMPILING})
option(RUNNEL_USE_OPENBLAS "Send float64 and some large products to OpenBLAS" ON)
option(RUNNEL_USE_FFMPEG "Let the command read compressed sound, video, WebP, BMP and GIF" ON)
option(RUNNEL_EMULATE_AVX512 "For tests: build the AVX-512 kernels from AVX2 and plain C" OFF)
option(RUNNEL_FUZZ "For tests: link the fuzz targets with libFuzzer, which needs Clang" OFF)
option(RUNNEL_COVERAGE "For tests: count the lines that run, with gcov" OFF)
option(RUNNEL_WERROR "Treat warnings as errors" OFF)
set(RUNNEL_OPERATORS "" CACHE STRING "The only operators to build, as `runnel ops MODEL` lists them")
option(RUNNEL_JOINING "With RUNNEL_OPERATORS: keep rn_builder_load, which cards with features need" OFF)
set(RUNNEL_CACHE auto CACHE STRING "The cache of prepared models: on, off, or auto for on in a whole build")
set(RUNNEL_KERNEL_TABLES "" CACHE STRING "The only kernel tables to build, such as avx2 or scalar")
set(RUNNEL_PCRE2 load CACHE STRING "PCRE2, for Unicode in regular expressions: load, link or off")
set(RUNNEL_UTF8PROC load CACHE STRING "utf8proc, for changing the case of text: load, link or off")
set(RUNNEL_ONNXRUNTIME_SYMBOL_VERSION "" CACHE STRING
    "The one release of ONNX Runtime whose version libonnxruntime.so's symbols have, such as 1.28.2")
set(RUNNEL_CUNIT_SOURCE "" CACHE PATH "For a port's tests: a folder of CUnit's source")
set(RUNNEL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(is_top_level AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

find_package(PkgConfig REQUIRED)

string(TOLOWER ${CMAKE_SYSTEM_NAME} system_name)
set(system_folders posix ${system_name})
include(cmake/systems/${system_name}.cmake OPTIONAL RESULT_VARIABLE system_file)
if(NOT system_file)
    message(FATAL_ERROR "Runnel has no port to ${CMAKE_SYSTEM_NAME}. docs/platforms.md says what one takes.")
endif()

string(TOLOWER ${CMAKE_SYSTEM_PROCESSOR} processor)
string(REGEX REPLACE "^amd64$" x86_64 processor ${processor})
string(REGEX REPLACE "^arm64$" aarch64 processor ${processor})
string(REGEX REPLACE "^armv(7.*|8l)$" arm processor ${processor})
if(NOT EXISTS ${PROJECT_SOURCE_DIR}/cmake/processors/${processor}.cmake)
    message(FATAL_ERROR "Runnel has no port to ${processor}. docs/platforms.md says what one takes.")
endif()

include(cmake/compiler.cmake)
include(cmake/headers.cmake)
include(cmake/library.cmake)
include(cmake/runnel-compile.cmake)

if(RUNNEL_BUILD_CARD OR RUNNEL_BUILD_CLI)
    include(cmake/card.cmake)
endif()

if((RUNNEL_BUILD_CARD AND RUNNEL_BUILD_PIPELINE) OR RUNNEL_BUILD_CLI)
    include(cmake/pipeline.cmake)
endif()

if(RUNNEL_BUILD_CLI)
    include(cmake/codegen.cmake)
    include(cmake/cli.cmake)
endif()

if(RUNNEL_BUILD_OPENCL AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
    include(cmake/opencl.cmake)
endif()

if(RUNNEL_BUILD_PYTHON AND TARGET runnel_pipeline_shared AND NOT CMAKE_CROSSCOMPILING)
    include(cmake/python.cmake)
endif()

if(RUNNEL_BUILD_ONNXRUNTIME AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    include(cmake/onnxruntime.cmake)
endif()

if(SKBUILD)
    include(cmake/wheel.cmake)
elseif(RUNNEL_INSTALL)
    include(cmake/install.cmake)
endif()

if(is_top_level)
    include(cmake/bench.cmake)
endif()

if(RUNNEL_BUILD_TESTS)
    enable_testing()
    include(cmake/tests.cmake)
    include(cmake/fuzz.cmake)
elseif(RUNNEL_CUNIT_SOURCE)
    include(cmake/port_tests.cmake)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "WASI")
    include(cmake/web.cmake)
endif()
