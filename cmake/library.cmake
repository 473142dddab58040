# librunnel.so and librunnel.a, from one set of objects. Only the public API is exported.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    runtime/*.c ops/*.c loaders/onnx/*.c)
list(FILTER library_sources EXCLUDE REGEX "^(runtime/base|ops/kernels)/")

function(add_library_objects name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE -fno-semantic-interposition)
endfunction()

add_library_objects(runnel_objects ${library_sources})
set(library_dependencies m Threads::Threads ${CMAKE_DL_LIBS})

include(cmake/kernels.cmake)
include(cmake/protobuf.cmake)

add_library(runnel_shared SHARED $<TARGET_OBJECTS:runnel_objects> ${kernel_objects})
target_link_libraries(runnel_shared PRIVATE ${library_dependencies})
set_target_properties(runnel_shared PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(runnel_static STATIC $<TARGET_OBJECTS:runnel_objects> ${kernel_objects})
target_link_libraries(runnel_static PUBLIC ${library_dependencies})

foreach(library runnel_shared runnel_static)
    set_target_properties(${library} PROPERTIES OUTPUT_NAME runnel)
    target_include_directories(${library} INTERFACE ${PROJECT_SOURCE_DIR}/include)
endforeach()
