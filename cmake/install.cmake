# What `cmake --install` puts under a prefix. No file names the prefix, so the tree can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/runnel)
set(staging_folder ${PROJECT_BINARY_DIR}/package)

# install_library_pair(NAME DESCRIPTION REQUIRES [STATIC_LINK_FLAG ...]), with its headers and its
# pkg-config file.
function(install_library_pair name description requires)
    install(TARGETS ${name}_shared ${name}_static EXPORT runnel
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(FILES ${${name}_headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/runnel)

    get_target_property(file_name ${name}_shared OUTPUT_NAME)
    list(JOIN ARGN " " static_flags)
    file(RELATIVE_PATH library_to_headers
        ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
    configure_file(cmake/runnel.pc.in ${staging_folder}/${file_name}.pc @ONLY)
    install(FILES ${staging_folder}/${file_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(system_flags ${system_libraries})
list(TRANSFORM system_flags PREPEND -l)
list(TRANSFORM system_flags REPLACE -lThreads::Threads -pthread)
string(REPLACE LINKER: -Wl, prune_flags "${system_prune_options}")

install_library_pair(runnel "ONNX inference runtime" ""
    ${RUNNEL_PROTOBUF_C_LDFLAGS} ${text_link_flags}
    ${prune_flags} ${system_flags})

if(TARGET runnel_card_shared)
    install_library_pair(runnel_card "Model cards for Runnel" runnel
        ${RUNNEL_CARD_LIBRARIES_LDFLAGS})
endif()

if(TARGET runnel_pipeline_shared)
    install_library_pair(runnel_pipeline "Carries out Runnel's model cards" runnel-card
        ${RUNNEL_PIPELINE_LIBRARIES_LDFLAGS})
endif()

install(EXPORT runnel NAMESPACE runnel:: FILE runnel-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${staging_folder}/runnel-config-version.cmake
    COMPATIBILITY SameMajorVersion)
install(FILES cmake/runnel-config.cmake cmake/runnel-compile.cmake
    ${staging_folder}/runnel-config-version.cmake
    DESTINATION ${package_folder})

# The loader does not search this folder, so the library displaces ONNX Runtime only when asked to.
if(TARGET runnel_onnxruntime)
    install(TARGETS runnel_onnxruntime DESTINATION ${CMAKE_INSTALL_LIBDIR}/runnel/onnxruntime)
endif()

if(TARGET runnel_opencl)
    install(TARGETS runnel_opencl DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/runnel RENAME copyright)

if(RUNNEL_BUILD_CLI)
    install(TARGETS runnel)
    install(FILES docs/runnel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
    install(FILES models/vad/vad.onnx models/vad/vad.yaml models/vad/clip.wav
        DESTINATION ${CMAKE_INSTALL_DATADIR}/runnel/vad)
endif()

if(is_top_level AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
    include(cmake/deb.cmake)
endif()
