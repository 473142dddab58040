# `cpack` makes one Debian package of all that is installed.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME runnel)
set(CPACK_PACKAGE_CONTACT "Runnel maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "ONNX inference runtime that can stream unmodified models")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Runnel runs ONNX models on the CPU, whole or on a signal that arrives in pieces.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_STRIP_FILES ON)

# dpkg-shlibdeps finds the libraries that are linked, but not those that are loaded on first use.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libpcre2-8-0, libutf8proc3 | libutf8proc2")
if(RUNNEL_BUILD_CLI)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libtiff6")
endif()
if(RUNNEL_BUILD_CLI AND RUNNEL_USE_FFMPEG)
    file(STRINGS ${FFMPEG_INCLUDE_DIR}/libavformat/version_major.h ffmpeg_major
        REGEX "define LIBAVFORMAT_VERSION_MAJOR")
    string(REGEX MATCH "[0-9]+" ffmpeg_major "${ffmpeg_major}")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libavformat${ffmpeg_major}")

    file(STRINGS ${SWSCALE_INCLUDE_DIR}/libswscale/version_major.h swscale_major
        REGEX "define LIBSWSCALE_VERSION_MAJOR")
    string(REGEX MATCH "[0-9]+" swscale_major "${swscale_major}")
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libswscale${swscale_major}")
endif()
if(RUNNEL_USE_OPENBLAS)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libopenblas0")
endif()

# Only static linking needs these, and only a GPU the last.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "libcsv-dev, libprotobuf-c-dev, libutf8proc-dev, libyaml-dev, ocl-icd-libopencl1")

include(CPack)
