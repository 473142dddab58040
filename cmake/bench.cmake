# The benchmarks' own programs, which are built only when asked for.

add_executable(time_streams EXCLUDE_FROM_ALL bench/time_streams.c)
target_link_libraries(time_streams PRIVATE runnel_static)

# It measures the machine that builds it, whatever the library's kernels make of that machine.
add_executable(fma_peak EXCLUDE_FROM_ALL bench/fma_peak.c)
target_compile_options(fma_peak PRIVATE -march=native -ffp-contract=fast)
set_target_properties(time_streams fma_peak PROPERTIES RUNTIME_OUTPUT_DIRECTORY bench)
