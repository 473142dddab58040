# librunnel-card.so and librunnel-card.a, which read model cards and Hugging Face folders, so that
# the core needs neither YAML nor JSON.

pkg_check_modules(RUNNEL_CARD_LIBRARIES REQUIRED IMPORTED_TARGET libcjson libutf8proc yaml-0.1)

file(GLOB_RECURSE card_sources CONFIGURE_DEPENDS loaders/card/*.c loaders/folder/*.c)
add_library_objects(runnel_card_objects ${card_sources})
target_link_libraries(runnel_card_objects PRIVATE PkgConfig::RUNNEL_CARD_LIBRARIES)

file(GLOB loader_base_sources CONFIGURE_DEPENDS loaders/base/*.c)
glob_for_system(loader_os_sources loaders/os)
add_library_objects(runnel_loader_base ${loader_base_sources} ${loader_os_sources})
target_link_libraries(runnel_loader_base PRIVATE PkgConfig::RUNNEL_CARD_LIBRARIES)

add_library_pair(runnel_card
    $<TARGET_OBJECTS:runnel_card_objects> $<TARGET_OBJECTS:runnel_loader_base>)

# The shared engine exports only its public functions, so this library needs its own copy of these.
add_library_objects(runnel_borrowed ${system_numbers_source} ${system_borrowed_sources})
target_sources(runnel_card_shared PRIVATE $<TARGET_OBJECTS:runnel_borrowed>)

# Only folders need cJSON. Debian has no static one, so naming it would fail every static program.
list(REMOVE_ITEM RUNNEL_CARD_LIBRARIES_LDFLAGS -lcjson)

link_package(runnel_card RUNNEL_CARD_LIBRARIES)
target_link_libraries(runnel_card_shared PUBLIC runnel_shared PRIVATE m)
target_link_libraries(runnel_card_static PUBLIC runnel_static)

# A program's own search path does not reach the libraries that its libraries need.
set_target_properties(runnel_card_shared PROPERTIES INSTALL_RPATH $ORIGIN)
