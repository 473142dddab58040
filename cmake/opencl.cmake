# librunnel-opencl, which the engine loads when a device is asked for. Building it takes only
# OpenCL's headers, since it loads the driver in its turn. A build of chosen operators has no devices.

if(wanted_operators)
    return()
endif()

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

# The loader looks for it where the library or the program that holds the engine says. A path that
# is rewritten on installing would end in a colon until then, and so take in the current folder.
function(find_opencl_library_in target)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH "${ARGN}" BUILD_WITH_INSTALL_RPATH ON)
    if(NOT SKBUILD)
        set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    endif()
endfunction()

find_opencl_library_in(runnel_shared $ORIGIN)
if(TARGET runnel)
    include(GNUInstallDirs)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    find_opencl_library_in(runnel $ORIGIN $ORIGIN/${libraries})
endif()
