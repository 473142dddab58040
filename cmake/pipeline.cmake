# librunnel-pipeline.so and librunnel-pipeline.a, which carry out model cards.

pkg_check_modules(RUNNEL_PIPELINE_LIBRARIES REQUIRED IMPORTED_TARGET
    libcjson libpcre2-8 libutf8proc)

# libcsv has no file for pkg-config, so it is added to what that found.
find_library(RUNNEL_CSV_LIBRARY csv REQUIRED)
find_path(RUNNEL_CSV_INCLUDE_DIR csv.h REQUIRED)
target_link_libraries(PkgConfig::RUNNEL_PIPELINE_LIBRARIES INTERFACE ${RUNNEL_CSV_LIBRARY})
target_include_directories(PkgConfig::RUNNEL_PIPELINE_LIBRARIES INTERFACE ${RUNNEL_CSV_INCLUDE_DIR})
list(APPEND RUNNEL_PIPELINE_LIBRARIES_LDFLAGS -lcsv)

file(GLOB_RECURSE pipeline_sources CONFIGURE_DEPENDS pipeline/*.c)
add_library_objects(runnel_pipeline_objects ${pipeline_sources})
target_link_libraries(runnel_pipeline_objects PRIVATE PkgConfig::RUNNEL_PIPELINE_LIBRARIES)

add_library_pair(runnel_pipeline $<TARGET_OBJECTS:runnel_pipeline_objects>)

# As the card library does, the shared one needs its own copy of what is private to those below it.
target_sources(runnel_pipeline_shared PRIVATE
    $<TARGET_OBJECTS:runnel_loader_base> $<TARGET_OBJECTS:runnel_borrowed>)

link_package(runnel_pipeline RUNNEL_PIPELINE_LIBRARIES)
target_link_libraries(runnel_pipeline_shared PUBLIC runnel_card_shared PRIVATE m)
target_link_libraries(runnel_pipeline_static PUBLIC runnel_card_static)

# A program's own search path does not reach the libraries that its libraries need.
set_target_properties(runnel_pipeline_shared PROPERTIES INSTALL_RPATH $ORIGIN)
