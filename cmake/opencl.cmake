# librunnel-opencl, which the engine loads when a device is asked for. Building it takes only
# OpenCL's headers, since it loads the driver in its turn.

find_path(OPENCL_INCLUDE_DIR CL/cl.h)
if(NOT OPENCL_INCLUDE_DIR)
    message(STATUS "OpenCL's headers are missing, so there is no target runnel_opencl")
    return()
endif()

file(GLOB opencl_kernels CONFIGURE_DEPENDS devices/opencl/kernels/*)
set(opencl_files ${PROJECT_BINARY_DIR}/generated/opencl_files.c)
add_custom_command(OUTPUT ${opencl_files}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/devices/opencl/kernels
        -DOUTPUT=${opencl_files} -P ${PROJECT_SOURCE_DIR}/cmake/embed_kernels.cmake
    DEPENDS ${opencl_kernels} cmake/embed_kernels.cmake
    COMMENT "Embedding the OpenCL kernels")

file(GLOB opencl_sources CONFIGURE_DEPENDS devices/opencl/*.c devices/opencl/*/*.c)
glob_for_system(opencl_os_sources devices/opencl/driver/os)
add_library(runnel_opencl MODULE ${opencl_sources} ${opencl_os_sources} ${opencl_files})
target_include_directories(runnel_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})

# The shared engine exports only its public functions, so this library takes its own copy of the
# helpers that it calls from the static one, and exports none of them.
target_link_libraries(runnel_opencl PRIVATE runnel_static)
target_link_options(runnel_opencl PRIVATE LINKER:--exclude-libs,ALL ${system_shared_options})
set_target_properties(runnel_opencl PROPERTIES
    OUTPUT_NAME runnel-opencl
    SUFFIX .so.${PROJECT_VERSION_MAJOR}
    C_VISIBILITY_PRESET hidden)

# The loader looks for it where the library or the program that holds the engine says.
set_target_properties(runnel_shared PROPERTIES BUILD_RPATH $ORIGIN INSTALL_RPATH $ORIGIN)
if(TARGET runnel)
    set_target_properties(runnel PROPERTIES BUILD_RPATH $ORIGIN)
endif()
