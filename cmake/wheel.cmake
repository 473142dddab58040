# What `pip install` puts into the Python package: its extension modules, and their libraries.

get_target_property(python_modules runnel_python MANUALLY_ADDED_DEPENDENCIES)
install(TARGETS ${python_modules} runnel_shared runnel_card_shared runnel_pipeline_shared
    LIBRARY DESTINATION runnel/_native)
