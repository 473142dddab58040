# librunnel.so and librunnel.a, from one set of objects. Only the public API is exported.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
    runtime/*.c ops/*.c compiler/*.c eager/*.c loaders/builder/*.c loaders/onnx/*.c)
list(FILTER library_sources EXCLUDE REGEX "^(runtime/os|runtime/base|ops/kernels)/")

# text.cmake and cache.cmake choose among these.
list(FILTER library_sources EXCLUDE REGEX "^compiler/cache/")
list(FILTER library_sources EXCLUDE REGEX "^ops/text/(letter_case|regex/unicode)(_absent)?\\.c$")

function(add_library_objects name)
    add_library(${name} OBJECT ${ARGN})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-semantic-interposition>)

    # With a section for each, the linker can drop the operators and rules that a build leaves out.
    target_compile_options(${name} PRIVATE -ffunction-sections -fdata-sections)
endfunction()

# glob_for_system(VARIABLE FOLDER) gives this system's files in a folder such as loaders/os.
function(glob_for_system variable folder)
    list(TRANSFORM system_folders REPLACE ".+" "${folder}/\\0/*.c" OUTPUT_VARIABLE patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns})
    set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# add_library_pair(NAME OBJECT ...) makes the targets NAME_shared and NAME_static. Other projects
# know those of runnel_card as runnel::card and runnel::card_static.
function(add_library_pair name)
    string(REPLACE "_" "-" file_name ${name})
    string(REPLACE "runnel_" "" public_name ${name})

    add_library(${name}_shared SHARED ${ARGN})
    add_library(runnel::${public_name} ALIAS ${name}_shared)
    set_target_properties(${name}_shared PROPERTIES EXPORT_NAME ${public_name})

    target_link_options(${name}_shared PRIVATE ${system_shared_options})
    if(COMMAND system_export_functions)
        system_export_functions(${name}_shared ${${name}_headers})
    endif()

    # A wheel cannot hold the links that go with a version.
    if(NOT SKBUILD)
        set_target_properties(${name}_shared PROPERTIES
            VERSION ${PROJECT_VERSION}
            SOVERSION ${PROJECT_VERSION_MAJOR})
    endif()

    add_library(${name}_static STATIC ${ARGN})
    add_library(runnel::${public_name}_static ALIAS ${name}_static)
    set_target_properties(${name}_static PROPERTIES EXPORT_NAME ${public_name}_static)

    foreach(library ${name}_shared ${name}_static)
        set_target_properties(${library} PROPERTIES OUTPUT_NAME ${file_name})
        target_include_directories(${library} INTERFACE
            $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    endforeach()
endfunction()

# link_package(NAME PREFIX) links a pair with what pkg_check_modules found. The installed static
# library names it by its flags, so that users of the shared one need not have its headers.
function(link_package name prefix)
    target_link_libraries(${name}_shared PRIVATE PkgConfig::${prefix})
    target_link_libraries(${name}_static INTERFACE $<BUILD_INTERFACE:PkgConfig::${prefix}>)
    foreach(flag ${${prefix}_LDFLAGS})
        target_link_libraries(${name}_static INTERFACE $<INSTALL_INTERFACE:${flag}>)
    endforeach()
endfunction()

include(cmake/operators.cmake)
add_library_objects(runnel_objects ${library_sources})
target_include_directories(runnel_objects PRIVATE ${PROJECT_BINARY_DIR})

if(wanted_operators OR system_is_small)
    target_compile_definitions(runnel_objects PRIVATE RN_HAS_DEVICES=false)
endif()

# A build of chosen operators is there to be small, and this code only sets work up.
if(wanted_operators OR system_is_small)
    set(loading_paths compiler/ eager/ loaders/ "runtime/(dim|graph|optimize)/"
        "runtime/exec/(choose|layout|model|observe|place|plan|report|symbols|variants)"
        "runtime/stream/(cut/|describe|open|plan/|start|warm)" runtime/tensor/create
        ops/registry "ops/conv/(timing|unfolded|window)" "ops/movement/(reshape|slice|squeeze)"
        ops/rnn/recurrent ops/shared/)

    # Without Cast, few elements are converted once the weights are loaded.
    if(wanted_operators AND NOT Cast IN_LIST wanted_operators)
        list(APPEND loading_paths runtime/tensor/dtype)
    endif()
    list(JOIN loading_paths "|" loading_pattern)

    set(loading_sources ${library_sources})
    list(FILTER loading_sources INCLUDE REGEX "^(${loading_pattern})")
    list(REMOVE_ITEM loading_sources runtime/graph/step.c runtime/stream/plan/position.c)
    list(APPEND loading_sources ops/kernels/winograd_pack.c)
    set_property(SOURCE ${loading_sources} APPEND PROPERTY COMPILE_OPTIONS
        $<IF:$<C_COMPILER_ID:GNU>,-Os,-Oz>)
endif()

if(wanted_operators AND NOT RUNNEL_JOINING)
    set_property(SOURCE loaders/onnx/join.c PROPERTY COMPILE_DEFINITIONS RN_LACKS_JOINING)
endif()

include(cmake/kernels.cmake)

add_library_pair(runnel $<TARGET_OBJECTS:runnel_objects> ${kernel_objects})
target_link_options(runnel_shared PRIVATE ${system_prune_options})
target_link_options(runnel_static INTERFACE ${system_prune_options})
target_link_libraries(runnel_shared PRIVATE ${system_libraries})
target_link_libraries(runnel_static PUBLIC ${system_libraries})

include(cmake/protobuf.cmake)
include(cmake/text.cmake)
include(cmake/cache.cmake)
