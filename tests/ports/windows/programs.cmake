# The program that checks the files for Windows.

glob_for_system(loader_os_sources loaders/os)
add_executable(system_checks tests/ports/windows/system_checks.c ${loader_os_sources}
    loaders/data/os/windows/input.c tests/support/harness.c tests/support/main.c)
target_link_libraries(system_checks PRIVATE runnel_static cunit)
set_target_properties(system_checks PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
