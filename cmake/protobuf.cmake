# Generates the C for proto/onnx.proto and compiles it into the library, hidden like the rest.

# This one runs on the machine that builds.
find_program(RUNNEL_PROTOC NAMES protoc-c protoc REQUIRED)

set(generated_folder ${PROJECT_BINARY_DIR}/generated)
set(generated_schema
    ${generated_folder}/proto/onnx.pb-c.c
    ${generated_folder}/proto/onnx.pb-c.h)
file(MAKE_DIRECTORY ${generated_folder})

add_custom_command(
    OUTPUT ${generated_schema}
    COMMAND ${RUNNEL_PROTOC} --c_out=${generated_folder} proto/onnx.proto
    DEPENDS ${PROJECT_SOURCE_DIR}/proto/onnx.proto
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    VERBATIM)

target_sources(runnel_objects PRIVATE ${generated_schema})
target_include_directories(runnel_objects PRIVATE ${generated_folder})

if(NOT RUNNEL_FETCH_PROTOBUF_C)
    pkg_check_modules(RUNNEL_PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
    target_link_libraries(runnel_objects PRIVATE PkgConfig::RUNNEL_PROTOBUF_C)
    link_package(runnel RUNNEL_PROTOBUF_C)
    return()
endif()

# protobuf-c's runtime is one portable file, which goes into the library too. To build offline, set
# FETCHCONTENT_SOURCE_DIR_PROTOBUF_C to a folder of its source.
include(FetchContent)
FetchContent_Declare(protobuf_c
    GIT_REPOSITORY https://github.com/protobuf-c/protobuf-c.git
    GIT_TAG abc67a11c6db271bedbb9f58be85d6f4e2ea8389 # 1.4.1
    SOURCE_SUBDIR protobuf-c)
FetchContent_MakeAvailable(protobuf_c)

set(protobuf_c_runtime ${protobuf_c_SOURCE_DIR}/protobuf-c/protobuf-c.c)
target_sources(runnel_objects PRIVATE ${protobuf_c_runtime})
target_include_directories(runnel_objects SYSTEM PRIVATE ${protobuf_c_SOURCE_DIR})
set_property(SOURCE ${protobuf_c_runtime} PROPERTY COMPILE_OPTIONS -w)
