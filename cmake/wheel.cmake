# What `pip install` puts into the Python package: its extension modules, and their libraries.

install(TARGETS
    runnel_python_engine runnel_python_cards runnel_python_pipelines runnel_python_processors
    runnel_python_tokenizers
    runnel_python_chats
    runnel_shared runnel_card_shared runnel_pipeline_shared
    LIBRARY DESTINATION runnel/_native)
