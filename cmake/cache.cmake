# The cache of prepared models, and the digest of the build that its keys cover.

if(NOT RUNNEL_CACHE OR (RUNNEL_CACHE STREQUAL "auto" AND (wanted_operators OR system_is_small)))
    target_sources(runnel_objects PRIVATE compiler/cache/absent.c)
    target_compile_definitions(runnel_objects PRIVATE RN_FREEZES=false)
    return()
elseif(CMAKE_SYSTEM_NAME STREQUAL "WASI")
    message(FATAL_ERROR "RUNNEL_CACHE needs a system that can map files, which WASI cannot.")
endif()

file(GLOB cache_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} compiler/cache/*.c)
list(REMOVE_ITEM cache_sources compiler/cache/absent.c)

set(digested_patterns "")
foreach(folder runtime ops compiler loaders/builder loaders/onnx include)
    list(APPEND digested_patterns ${folder}/*.c ${folder}/*.h ${folder}/*.def)
endforeach()
file(GLOB_RECURSE digested_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    ${digested_patterns} proto/*.proto cmake/*.cmake)
list(APPEND digested_files CMakeLists.txt)

# All that can make the same sources into other code.
get_cmake_property(setting_names CACHE_VARIABLES)
list(FILTER setting_names INCLUDE REGEX "^RUNNEL_")
list(FILTER setting_names EXCLUDE REGEX "^RUNNEL_(BUILD_|INSTALL)|_PACKAGE_")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
get_directory_property(directory_options COMPILE_OPTIONS)
get_directory_property(directory_definitions COMPILE_DEFINITIONS)

set(build_settings "")
foreach(name ${setting_names} CMAKE_C_COMPILER_ID CMAKE_C_COMPILER_VERSION CMAKE_C_COMPILER_TARGET
        CMAKE_C_LIBRARY_ARCHITECTURE CMAKE_SYSTEM_NAME CMAKE_SIZEOF_VOID_P processor CMAKE_C_FLAGS
        CMAKE_C_FLAGS_${build_type} directory_options directory_definitions)
    string(APPEND build_settings "${name}=${${name}}\n")
endforeach()
string(SHA256 build_settings "${build_settings}")

set(digest_inputs ${PROJECT_BINARY_DIR}/generated/digest_inputs.cmake)
set(digest_header ${PROJECT_BINARY_DIR}/generated/build_digest.h)
file(CONFIGURE OUTPUT ${digest_inputs} @ONLY
    CONTENT "set(settings @build_settings@)\nset(files \"@digested_files@\")\n")

list(TRANSFORM digested_files PREPEND ${PROJECT_SOURCE_DIR}/)
add_custom_command(OUTPUT ${digest_header}
    COMMAND ${CMAKE_COMMAND} -Dinputs=${digest_inputs} -Dconfiguration=$<CONFIG>
        -Doutput=${digest_header} -P cmake/build_digest.cmake
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${digest_inputs} ${digested_files}
    COMMENT "Digesting the engine's sources"
    VERBATIM)

target_sources(runnel_objects PRIVATE ${cache_sources} ${digest_header})
