# Builds for macOS on the processor that CMAKE_OSX_ARCHITECTURES names. A Mac uses its own compiler,
# and any other machine uses Zig's, which must be on its PATH.

set(CMAKE_OSX_ARCHITECTURES arm64 CACHE STRING "arm64 or x86_64")
set(CMAKE_OSX_DEPLOYMENT_TARGET 12.0 CACHE STRING "The oldest macOS to run on")
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR ${CMAKE_OSX_ARCHITECTURES})

if(NOT CMAKE_HOST_APPLE)
    set(zig ${CMAKE_CURRENT_LIST_DIR}/zig.sh)
    string(REPLACE arm64 aarch64 zig_processor ${CMAKE_OSX_ARCHITECTURES})
    set(CMAKE_C_COMPILER ${zig} cc -target ${zig_processor}-macos.${CMAKE_OSX_DEPLOYMENT_TARGET})
    set(CMAKE_C_ARCHIVE_CREATE "${zig} ar --format=darwin qcs <TARGET> <OBJECTS>")
    set(CMAKE_C_ARCHIVE_FINISH "")

    # CMake insists on this tool, but only an installation with search paths would call it.
    set(CMAKE_INSTALL_NAME_TOOL install_name_tool CACHE FILEPATH "")
    set(ENV{PKG_CONFIG_LIBDIR} /nonexistent)
endif()
