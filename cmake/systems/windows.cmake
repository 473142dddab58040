# What a build for Windows takes, with Clang and MinGW-w64.

# GCC cannot align the stack past 16 bytes here, yet spills AVX registers as if it had.
if(NOT CMAKE_C_COMPILER_ID STREQUAL "Clang" OR NOT MINGW)
    message(FATAL_ERROR "On Windows, Runnel is built with Clang for MinGW-w64. Programs that MSVC or "
        "GCC builds can then use its DLLs. See docs/platforms.md.")
endif()

set(system_sources runtime/os/windows/*.c runtime/os/posix/touch.c)
set(system_numbers_source runtime/os/windows/numbers.c)

# The folders of loaders/os/ and the like, and what more their files need of the engine's.
set(system_folders windows)
set(system_borrowed_sources
    runtime/os/windows/bytes.c runtime/os/windows/file.c runtime/os/windows/system.c)

set(system_libraries synchronization)
set(system_prune_options LINKER:--gc-sections)
set(system_shared_options "")
set(system_guard_pages_source tests/ports/windows/guard_pages.c)

add_compile_definitions(_WIN32_WINNT=0x0A00 _USE_MATH_DEFINES)
include_directories(SYSTEM ${PROJECT_SOURCE_DIR}/loaders/os/windows/libc)

# The command has a manifest, and as much stack as it has on Linux.
enable_language(RC)
set(system_command_sources cli/os/windows/manifest.rc)
set(system_command_options LINKER:--stack,8388608)

# A DLL exports what a list names. The objects then suit the static library too, and a program uses
# either one without defining a macro.
function(system_export_functions library)
    set(list "EXPORTS\n")
    foreach(header ${ARGN})
        file(READ ${header} text)
        string(REGEX MATCHALL "\nRN_API[^;(]*\\(" declarations "${text}")
        list(TRANSFORM declarations REPLACE "^.*[^a-z0-9_]([a-z0-9_]+)\\($" "\\1\n")
        string(APPEND list ${declarations})
    endforeach()

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    file(CONFIGURE OUTPUT ${library}.def CONTENT "${list}")
    target_sources(${library} PRIVATE ${PROJECT_BINARY_DIR}/${library}.def)

    # runnel.dll, and its import library under the name that MSVC looks for too.
    set_target_properties(${library} PROPERTIES PREFIX "")
    set(for_msvc $<TARGET_FILE_DIR:${library}>/$<TARGET_FILE_BASE_NAME:${library}>.lib)
    add_custom_command(TARGET ${library} POST_BUILD
        COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_LINKER_FILE:${library}> ${for_msvc})
    if(RUNNEL_INSTALL)
        install(FILES ${for_msvc} TYPE LIB)
    endif()
endfunction()
