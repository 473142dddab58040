# The fuzz targets, tests/fuzz/NAME_target.c. With RUNNEL_FUZZ each is linked with libFuzzer, and
# otherwise with a main that replays files, which is how the tests run the findings of the past.

add_library(fuzz_support STATIC tests/fuzz/target.c tests/fuzz/feeds.c)
target_link_libraries(fuzz_support PUBLIC runnel_data)

add_library(fuzz_mutator OBJECT
    tests/fuzz/mutator.c tests/fuzz/message.c tests/fuzz/edit_graph.c tests/fuzz/edit_values.c)
target_include_directories(fuzz_mutator PRIVATE ${generated_folder})
add_dependencies(fuzz_mutator runnel_objects)

add_custom_target(fuzz_targets)

foreach(name
    card folder graph loader npy picture statistics stream table template tokenizer vision
    vocabulary)
    add_executable(fuzz_${name} tests/fuzz/${name}_target.c)
    target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
    set_target_properties(fuzz_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
    add_dependencies(fuzz_targets fuzz_${name})

    if(RUNNEL_FUZZ)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(fuzz_${name} PRIVATE tests/fuzz/replay.c)
    endif()
endforeach()

if(RUNNEL_FUZZ)
    target_link_libraries(fuzz_graph PRIVATE fuzz_mutator)
    target_link_libraries(fuzz_stream PRIVATE fuzz_mutator)

    # Only the product's own branches should count as coverage.
    target_compile_options(fuzz_mutator PRIVATE -fno-sanitize=all)
    target_compile_options(fuzz_support PRIVATE -fno-sanitize=fuzzer-no-link)
endif()
