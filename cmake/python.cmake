# The Python package's extension modules, in python/ of the build folder. They use the stable ABI,
# so the headers of any Python from 3.11 on serve for all. Only a wheel fails without them.

if(SKBUILD)
    set(python_need REQUIRED)
else()
    set(python_need QUIET)
endif()
find_package(Python 3.11 ${python_need} COMPONENTS Interpreter Development.Module)

if(NOT Python_FOUND)
    message(STATUS "Python's headers are missing, so there is no target runnel_python")
    return()
endif()

add_custom_target(runnel_python)

# add_python_module(NAME LIBRARY SOURCE ...). With a module apart for each library, a program loads
# only the libraries that it uses.
function(add_python_module name library)
    set(target runnel_python_${name})
    add_library(${target} MODULE ${ARGN} python/extension/shared/python.c)
    add_dependencies(runnel_python ${target})

    target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030B0000)
    target_include_directories(${target} SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
    target_link_libraries(${target} PRIVATE ${library})
    set_target_properties(${target} PROPERTIES
        PREFIX ""
        OUTPUT_NAME ${name}
        SUFFIX .abi3.so
        LIBRARY_OUTPUT_DIRECTORY python
        C_VISIBILITY_PRESET hidden
        BUILD_RPATH_USE_ORIGIN ON
        INSTALL_RPATH $ORIGIN)
endfunction()

file(GLOB engine_module_sources CONFIGURE_DEPENDS python/extension/engine/*.c)
add_python_module(engine runnel_shared ${engine_module_sources})
add_python_module(cards runnel_card_shared python/extension/cards.c)

# Each further file beside that one is a module of the pipeline library.
file(GLOB pipeline_module_sources CONFIGURE_DEPENDS python/extension/*.c)
list(FILTER pipeline_module_sources EXCLUDE REGEX "/cards\\.c$")
foreach(source ${pipeline_module_sources})
    get_filename_component(name ${source} NAME_WE)
    add_python_module(${name} runnel_pipeline_shared ${source})
endforeach()
