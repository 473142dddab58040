# The runnel command. The libraries that read everyday files are linked here, and nowhere else.

pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET
    libcjson libjpeg libpng libutf8proc libzip sndfile)

# Only the headers of FFmpeg and libtiff are needed. They are loaded when a file first needs them.
find_path(FFMPEG_INCLUDE_DIR libavformat/version_major.h PATH_SUFFIXES ffmpeg REQUIRED)
find_path(SWSCALE_INCLUDE_DIR libswscale/version_major.h PATH_SUFFIXES ffmpeg REQUIRED)
find_path(TIFF_INCLUDE_DIR tiffio.h REQUIRED)

file(GLOB data_sources CONFIGURE_DEPENDS loaders/data/*.c)
add_library(runnel_data STATIC ${data_sources})
target_link_libraries(runnel_data PUBLIC runnel_pipeline_static PkgConfig::CLI_LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(runnel_data SYSTEM PRIVATE
    ${FFMPEG_INCLUDE_DIR} ${SWSCALE_INCLUDE_DIR} ${TIFF_INCLUDE_DIR})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(runnel ${cli_sources})
target_link_libraries(runnel PRIVATE runnel_data)
