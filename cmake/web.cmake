# The modules of the npm package, as web/dist/runnel.wasm and web/dist/runnel-relaxed.wasm.

# add_single_table(PROGRAM TABLE). An engine refuses a whole module for one instruction that it
# lacks, so a program for all engines must not link the table for relaxed SIMD.
function(add_single_table program table)
    target_sources(${program} PRIVATE ops/kernels/kernels.c)
    set_property(TARGET ${program} PROPERTY KERNEL_TABLES "TABLE(${table})")
endfunction()

set_target_properties(runnel_shared PROPERTIES EXCLUDE_FROM_ALL ON)

# Of the pipeline, the package has the processor, which needs no other library.
add_library_objects(runnel_web_objects
    pipeline/audio/filter.c pipeline/audio/resampler.c pipeline/base/element.c
    pipeline/callback/open.c pipeline/callback/run.c)

set(export_list ${PROJECT_SOURCE_DIR}/bindings/web/exports.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${export_list})
file(STRINGS ${export_list} web_exports REGEX "^[a-z]")
list(TRANSFORM web_exports PREPEND LINKER:--export=)

add_custom_target(runnel_web)

function(add_web_module name table)
    if(NOT TARGET runnel_${table})
        return()
    endif()

    set(module runnel_web_${table})
    add_executable(${module} $<TARGET_OBJECTS:runnel_web_objects>)
    add_single_table(${module} ${table})
    add_dependencies(runnel_web ${module})

    target_link_libraries(${module} PRIVATE runnel_static)
    target_link_options(${module} PRIVATE -mexec-model=reactor ${web_exports}
        $<$<CONFIG:Release>:LINKER:--strip-all,--compress-relocations>)
    set_target_properties(${module} PROPERTIES
        OUTPUT_NAME ${name}
        SUFFIX .wasm
        RUNTIME_OUTPUT_DIRECTORY web/dist)
endfunction()

add_web_module(runnel simd128)
add_web_module(runnel-relaxed relaxed)

if(TARGET cunit)
    target_include_directories(cunit PUBLIC tests/ports/wasi)
    target_compile_definitions(cunit PRIVATE _WASI_EMULATED_PROCESS_CLOCKS)
    target_link_libraries(cunit PRIVATE wasi-emulated-process-clocks)
endif()

# What a browser without relaxed SIMD runs is checked by itself.
if(TARGET port_runner AND TARGET runnel_simd128)
    add_executable(port_runner_simd128 ${runner_sources})
    add_single_table(port_runner_simd128 simd128)
    target_link_libraries(port_runner_simd128 PRIVATE runnel_static)
    set_target_properties(port_runner_simd128 PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
endif()
