# What `pip install` puts beside the Python package: the shared libraries, and nothing else.

install(TARGETS runnel_shared runnel_card_shared runnel_pipeline_shared
    LIBRARY DESTINATION runnel/lib)
