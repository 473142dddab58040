# The runnel command. The libraries that read everyday files are linked here, and nowhere else.

pkg_check_modules(CLI_LIBRARIES REQUIRED IMPORTED_TARGET
    libcjson libjpeg libpng libutf8proc libzip sndfile)

file(GLOB data_sources CONFIGURE_DEPENDS loaders/data/*.c)
glob_for_system(data_os_sources loaders/data/os)

# Only the headers of FFmpeg and libtiff are needed. They are loaded when a file first needs them.
find_path(TIFF_INCLUDE_DIR tiffio.h REQUIRED)
if(RUNNEL_USE_FFMPEG)
    find_path(FFMPEG_INCLUDE_DIR libavformat/version_major.h PATH_SUFFIXES ffmpeg REQUIRED)
    find_path(SWSCALE_INCLUDE_DIR libswscale/version_major.h PATH_SUFFIXES ffmpeg REQUIRED)
    list(FILTER data_sources EXCLUDE REGEX "/ffmpeg_absent\\.c$")
else()
    list(FILTER data_sources EXCLUDE REGEX
        "/((codec_|sound_)?ffmpeg|container|demuxer|frame_decoder|video)\\.c$")
endif()

add_library(runnel_data STATIC ${data_sources} ${data_os_sources})
target_link_libraries(runnel_data PUBLIC runnel_pipeline_static PkgConfig::CLI_LIBRARIES ${CMAKE_DL_LIBS})
target_include_directories(runnel_data SYSTEM PRIVATE
    ${FFMPEG_INCLUDE_DIR} ${SWSCALE_INCLUDE_DIR} ${TIFF_INCLUDE_DIR})

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "^cli/os/")
glob_for_system(cli_os_sources cli/os)

add_executable(runnel ${cli_sources} ${cli_os_sources} ${system_command_sources})
target_link_libraries(runnel PRIVATE runnel_codegen runnel_data)
target_link_options(runnel PRIVATE ${system_command_options})
