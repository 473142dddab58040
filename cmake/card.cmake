# librunnel-card.so and librunnel-card.a, which read model cards, so that the core needs no YAML.

pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

file(GLOB card_sources CONFIGURE_DEPENDS loaders/card/*.c)
add_library_objects(runnel_card_objects ${card_sources})
target_link_libraries(runnel_card_objects PRIVATE PkgConfig::YAML)

add_library(runnel_card_shared SHARED $<TARGET_OBJECTS:runnel_card_objects>)
target_link_libraries(runnel_card_shared PUBLIC runnel_shared PRIVATE PkgConfig::YAML m)
set_target_properties(runnel_card_shared PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR})

add_library(runnel_card_static STATIC $<TARGET_OBJECTS:runnel_card_objects>)
target_link_libraries(runnel_card_static PUBLIC runnel_static PkgConfig::YAML)

set_target_properties(runnel_card_shared runnel_card_static PROPERTIES OUTPUT_NAME runnel-card)
