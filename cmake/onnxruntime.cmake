# libonnxruntime.so, in a folder of its own: ONNX Runtime's C API, with the engine inside.

file(GLOB onnxruntime_sources CONFIGURE_DEPENDS bindings/onnxruntime/*.c)
add_library(runnel_onnxruntime SHARED ${onnxruntime_sources})
target_link_libraries(runnel_onnxruntime PRIVATE runnel_static)
set_property(SOURCE bindings/onnxruntime/table.c PROPERTY
    COMPILE_DEFINITIONS RUNNEL_VERSION="${PROJECT_VERSION}")

# A program names the release that it was linked with, and the loader insists on that name. Symbols
# without a version match any that the library lists, so by default it lists all that there can be.
if(RUNNEL_ONNXRUNTIME_SYMBOL_VERSION)
    set(versions "VERS_${RUNNEL_ONNXRUNTIME_SYMBOL_VERSION} { global: Ort*; local: *; };\n")
else()
    file(STRINGS bindings/onnxruntime/api.h newest REGEX "define ORT_API_VERSION")
    string(REGEX MATCH "[0-9]+" newest "${newest}")

    set(versions "")
    foreach(minor RANGE ${newest})
        foreach(patch RANGE 5)
            string(APPEND versions "VERS_1.${minor}.${patch} {};\n")
        endforeach()
    endforeach()
endif()

set(version_script ${PROJECT_BINARY_DIR}/onnxruntime.map)
file(CONFIGURE OUTPUT ${version_script} CONTENT "${versions}")

# Hosts unload the library while the thread of a finished RunAsync may still be leaving it.
target_link_options(runnel_onnxruntime PRIVATE
    LINKER:--version-script,${version_script} LINKER:--exclude-libs,ALL LINKER:-z,nodelete)

set_target_properties(runnel_onnxruntime PROPERTIES
    OUTPUT_NAME onnxruntime
    SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY onnxruntime
    C_VISIBILITY_PRESET hidden
    LINK_DEPENDS ${version_script})
