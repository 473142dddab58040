# runnel_compile_model(NAME MODEL [OPTION ...]) makes NAME a static library of a compiled model,
# with the header NAME.h. The options are those of `runnel compile`, and paths are relative to the
# caller's folder. The model is compiled again when a file that it was made from changes.
#
# It runs RUNNEL_COMMAND, which must be a program for the machine that builds.

# As a script, this runs the command, and lists the files that it read for the build system.
if(CMAKE_SCRIPT_MODE_FILE)
    execute_process(COMMAND ${command} --json OUTPUT_VARIABLE report COMMAND_ERROR_IS_FATAL ANY)

    string(JSON count LENGTH "${report}" sources)
    set(rule "")
    foreach(number RANGE 1 ${count})
        math(EXPR index "${number} - 1")
        string(JSON path GET "${report}" sources ${index})
        get_filename_component(path "${path}" ABSOLUTE)
        string(APPEND rule "\n${path}")
    endforeach()

    string(REPLACE "$" "$$" rule "${product}\r${rule}")
    string(REGEX REPLACE "([ #])" "\\\\\\1" rule "${rule}")
    string(REPLACE "\r" ":" rule "${rule}")
    string(REPLACE "\n" " " rule "${rule}")
    file(WRITE ${product}.d "${rule}\n")
    return()
endif()

function(runnel_compile_model name model)
    if(NOT CMAKE_C_COMPILER_LOADED)
        message(FATAL_ERROR "A compiled model is C: add C to the languages of your project().")
    endif()

    if(IS_ABSOLUTE "${RUNNEL_COMMAND}")
        set(runnel ${RUNNEL_COMMAND})
    elseif(NOT RUNNEL_COMMAND AND TARGET runnel AND NOT CMAKE_CROSSCOMPILING)
        set(runnel $<TARGET_FILE:runnel>)
    else()
        if(NOT RUNNEL_COMMAND)
            set(RUNNEL_COMMAND runnel)
        endif()
        find_program(RUNNEL_FOUND_COMMAND ${RUNNEL_COMMAND}
            HINTS ${CMAKE_CURRENT_FUNCTION_LIST_DIR} PATH_SUFFIXES ../../../bin ../../../../bin
            REQUIRED NO_CMAKE_FIND_ROOT_PATH)
        set(runnel ${RUNNEL_FOUND_COMMAND})
    endif()

    set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}_compiled)
    set(files ${folder}/${name}.c ${folder}/${name}_weights.c ${folder}/${name}.h)
    set(command ${runnel} compile ${model} --name ${name} -o ${folder} ${ARGN})

    add_custom_command(OUTPUT ${files}
        COMMAND ${CMAKE_COMMAND} "-Dcommand=${command}" -Dproduct=${folder}/${name}.c
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${runnel}
        DEPFILE ${folder}/${name}.c.d
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
        COMMENT "Compiling the model ${name}"
        VERBATIM)

    add_library(${name} STATIC ${files})
    target_compile_features(${name} PRIVATE c_std_11)
    target_include_directories(${name} INTERFACE ${folder})
    target_link_libraries(${name} PRIVATE m)

    # So that it can go into a plugin.
    get_property(has_shared_libraries GLOBAL PROPERTY TARGET_SUPPORTS_SHARED_LIBS)
    if(has_shared_libraries)
        set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    endif()

    # Kernels that are not optimized run many times slower, even in a build for debugging.
    target_compile_options(${name} PRIVATE
        $<IF:$<CONFIG:MinSizeRel>,-Os,-O2> -fno-fast-math -fno-math-errno)
endfunction()
