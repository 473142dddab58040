# The test programs that both the native build and the ports have.

# add_kernel_harness(CUNIT SOURCE ...) takes the sources for coverage.h and guard_pages.h. It needs
# no more of the library than the kernels, so it builds quickly for other processors.
function(add_kernel_harness cunit)
    file(GLOB sources CONFIGURE_DEPENDS tests/ops/kernels/*.c)
    list(FILTER sources EXCLUDE REGEX "(_test|/coverage)\\.c$")

    add_executable(kernel_harness ${sources} ${ARGN} ${kernel_objects}
        tests/support/harness.c tests/support/kernels.c tests/support/products.c)
    target_link_libraries(kernel_harness PRIVATE ${system_libraries} ${cunit})
    set_target_properties(kernel_harness PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endfunction()

file(GLOB runner_sources CONFIGURE_DEPENDS tests/ports/runner/*.c)
add_executable(port_runner ${runner_sources})
target_link_libraries(port_runner PRIVATE runnel_static)
set_target_properties(port_runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
