# What `pip install` puts into the Python package: its extension modules, libraries and command.

add_custom_target(runnel_wheel)
add_dependencies(runnel_wheel runnel_python)

get_target_property(python_modules runnel_python MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${python_modules} runnel_shared runnel_card_shared runnel_pipeline_shared
    LIBRARY DESTINATION runnel/_native)

if(TARGET runnel_opencl)
    add_dependencies(runnel_wheel runnel_opencl)
    install(TARGETS runnel_opencl LIBRARY DESTINATION runnel/_native)
endif()

# Packages with native code of their own, such as onnxruntime-genai, look for it in this folder.
if(TARGET runnel_onnxruntime)
    add_dependencies(runnel_wheel runnel_onnxruntime)
    install(TARGETS runnel_onnxruntime LIBRARY DESTINATION runnel/ort/capi NAMELINK_SKIP)
endif()

if(RUNNEL_BUILD_CLI)
    add_dependencies(runnel_wheel runnel)

    # auditwheel moves the command from the environment's bin/ to a folder beside the package.
    set(packages lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages)
    set_target_properties(runnel PROPERTIES
        INSTALL_RPATH "$ORIGIN/../runnel/_native;$ORIGIN/../${packages}/runnel/_native")
    install(TARGETS runnel RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()

# ./dev wheel gathers these, for the libraries that it then copies into the wheel.
if(RUNNEL_WHEEL_LICENSES)
    install(DIRECTORY ${RUNNEL_WHEEL_LICENSES}/
        DESTINATION ${SKBUILD_METADATA_DIR}/licenses/libraries)
endif()
