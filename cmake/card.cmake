# librunnel-card.so and librunnel-card.a, which read model cards, so that the core needs no YAML.

pkg_check_modules(RUNNEL_YAML REQUIRED IMPORTED_TARGET yaml-0.1)

file(GLOB card_sources CONFIGURE_DEPENDS loaders/card/*.c)
add_library_objects(runnel_card_objects ${card_sources})
target_link_libraries(runnel_card_objects PRIVATE PkgConfig::RUNNEL_YAML)

add_library_pair(runnel_card $<TARGET_OBJECTS:runnel_card_objects>)

# The shared engine exports only its public functions, so this library needs its own copy of these.
add_library_objects(runnel_card_numbers runtime/os/linux/numbers.c)
target_sources(runnel_card_shared PRIVATE $<TARGET_OBJECTS:runnel_card_numbers>)

link_package(runnel_card RUNNEL_YAML)
target_link_libraries(runnel_card_shared PUBLIC runnel_shared PRIVATE m)
target_link_libraries(runnel_card_static PUBLIC runnel_static)

# A program's own search path does not reach the libraries that its libraries need.
set_target_properties(runnel_card_shared PROPERTIES INSTALL_RPATH $ORIGIN)
