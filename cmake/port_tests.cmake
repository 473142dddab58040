# The programs that check a port: the kernel harness, the runner of test cases, and an example.

# Their processor and system may have no CUnit, so it is built from the source in this folder.
set(cunit ${RUNNEL_CUNIT_SOURCE}/CUnit)
file(GLOB cunit_sources ${cunit}/Sources/Framework/*.c ${cunit}/Sources/Basic/*.c)
file(GLOB cunit_headers ${cunit}/Headers/*.h)
file(COPY ${cunit_headers} DESTINATION ${PROJECT_BINARY_DIR}/cunit/CUnit)

add_library(cunit STATIC ${cunit_sources})
target_compile_options(cunit PRIVATE -w -O0)
target_include_directories(cunit PRIVATE ${cunit}/Headers)
target_include_directories(cunit SYSTEM INTERFACE ${PROJECT_BINARY_DIR}/cunit)

# A system without mmap names its own file, or tests/ports/plain/guard_pages.c.
if(NOT system_guard_pages_source)
    set(system_guard_pages_source tests/support/guard_pages.c)
endif()

include(cmake/test_programs.cmake)
add_kernel_harness(cunit tests/ports/plain/coverage.c ${system_guard_pages_source})

add_executable(example_run_model examples/run_model.c)
target_link_libraries(example_run_model PRIVATE runnel_static)
set_target_properties(example_run_model PROPERTIES
    OUTPUT_NAME run_model
    RUNTIME_OUTPUT_DIRECTORY examples)

include(tests/ports/${system_name}/programs.cmake OPTIONAL)
