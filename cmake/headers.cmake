# The public headers of each library, as NAME_headers. The engine's are those that runnel.h includes.

set(header_folder ${PROJECT_SOURCE_DIR}/include/runnel)
file(STRINGS ${header_folder}/runnel.h runnel_headers REGEX "^#include")
list(TRANSFORM runnel_headers REPLACE "^#include \"runnel(.+)\"$" "${header_folder}\\1")
list(APPEND runnel_headers ${header_folder}/runnel.h)

set(runnel_card_headers ${header_folder}/card.h ${header_folder}/card_sections.h)

file(GLOB runnel_pipeline_headers CONFIGURE_DEPENDS ${header_folder}/*.h)
list(REMOVE_ITEM runnel_pipeline_headers ${runnel_headers} ${runnel_card_headers})
