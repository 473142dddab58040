# Each tests/**/*_test.c is a CUnit program, and each examples/*.c a program that tests run.

pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC runnel_pipeline_static PkgConfig::CUNIT)

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests
    tests/*_test.c)
foreach(source ${test_sources})
    string(REGEX REPLACE "\\.c$" "" name ${source})
    string(REPLACE "/" "_" name ${name})

    add_executable(${name} tests/${source})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

include(cmake/test_programs.cmake)
add_kernel_harness(PkgConfig::CUNIT tests/ops/kernels/coverage.c tests/support/guard_pages.c)
add_test(NAME kernel_harness COMMAND kernel_harness)

# What stands in for a library is compiled even when it is not used, so that it is always linted.
add_library_objects(stand_ins
    compiler/cache/absent.c
    ops/kernels/blas_plain.c ops/text/letter_case_absent.c ops/text/regex/unicode_absent.c
    loaders/data/ffmpeg_absent.c)
add_dependencies(runnel_static stand_ins)

add_executable(realtime_probe tests/runtime/stream/realtime_probe.c)
target_link_libraries(realtime_probe PRIVATE test_support)
set_target_properties(realtime_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)

if(TARGET runnel_codegen)
    add_executable(whole_engine tests/codegen/whole_engine.c)
    target_link_libraries(whole_engine PRIVATE runnel_codegen)
    set_target_properties(whole_engine PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()

# The probe refuses requests to arenas, for which the linker puts its functions in between.
file(GLOB fault_sources CONFIGURE_DEPENDS tests/faults/probe/*.c)
add_executable(fault_probe ${fault_sources})
target_link_libraries(fault_probe PRIVATE test_support)
set_target_properties(fault_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
foreach(request allocate allocate_bulk allocate_loose copy copy_string)
    target_link_options(fault_probe PRIVATE LINKER:--wrap=rn_arena_${request})
endforeach()

# The client loads the library that it is given, which is ours or ONNX Runtime's.
file(GLOB client_sources CONFIGURE_DEPENDS tests/bindings/onnxruntime/client/*.c)
if(TARGET runnel_onnxruntime)
    add_executable(onnxruntime_client ${client_sources})
    target_link_libraries(onnxruntime_client PRIVATE test_support)
    add_dependencies(onnxruntime_client runnel_onnxruntime)
    set_target_properties(onnxruntime_client PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()

# The first program is linked with a stand-in for OpenCL, which loading by name then finds.
if(TARGET runnel_opencl)
    add_library(mock_opencl SHARED tests/devices/mock_driver.c)
    target_include_directories(mock_opencl SYSTEM PRIVATE ${OPENCL_INCLUDE_DIR})
    set_target_properties(mock_opencl PROPERTIES
        OUTPUT_NAME OpenCL
        SOVERSION 1
        LIBRARY_OUTPUT_DIRECTORY tests/mock)

    foreach(name driver_checks tensor_checks)
        add_executable(${name} tests/devices/${name}.c)
        target_link_libraries(${name} PRIVATE test_support)
        add_dependencies(${name} runnel_opencl)
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    endforeach()

    target_link_libraries(driver_checks PRIVATE mock_opencl)
    add_test(NAME driver_checks COMMAND driver_checks)
    set_tests_properties(driver_checks PROPERTIES
        ENVIRONMENT "LD_LIBRARY_PATH=${PROJECT_BINARY_DIR};RUNNEL_OPENCL_CACHE=")
endif()

file(GLOB example_sources CONFIGURE_DEPENDS examples/*.c)
foreach(source ${example_sources})
    get_filename_component(name ${source} NAME_WE)

    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE runnel_pipeline_shared m)
    set_target_properties(example_${name} PROPERTIES
        OUTPUT_NAME ${name}
        RUNTIME_OUTPUT_DIRECTORY examples)
endforeach()

# The plugin is a bundle, which holds the libraries and lacks only a model and its card.
pkg_check_modules(LV2 QUIET IMPORTED_TARGET lv2)
if(LV2_FOUND)
    set(bundle examples/effect.lv2)
    add_library(example_lv2 MODULE examples/lv2/effect.c)
    target_link_libraries(example_lv2 PRIVATE runnel_pipeline_static PkgConfig::LV2)
    target_link_options(example_lv2 PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,now)
    set_target_properties(example_lv2 PROPERTIES
        PREFIX ""
        OUTPUT_NAME effect
        LIBRARY_OUTPUT_DIRECTORY ${bundle})
    configure_file(examples/lv2/manifest.ttl ${bundle}/manifest.ttl COPYONLY)
    configure_file(examples/lv2/effect.ttl ${bundle}/effect.ttl COPYONLY)
endif()

# The compatibility tests compile these as a user would. This gives the linter their commands.
file(GLOB_RECURSE compat_sources CONFIGURE_DEPENDS tests/compat/*.c)
add_library(compat_objects OBJECT EXCLUDE_FROM_ALL ${compat_sources})
target_link_libraries(compat_objects PRIVATE runnel_pipeline_shared)
