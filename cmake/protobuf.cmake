# Generates the C for proto/onnx.proto and compiles it into the library, hidden like the rest.

pkg_check_modules(RUNNEL_PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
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
target_link_libraries(runnel_objects PRIVATE PkgConfig::RUNNEL_PROTOBUF_C)
