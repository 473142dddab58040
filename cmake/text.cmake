# The libraries that hold Unicode's tables. Each is loaded on first use, linked or left out.

# add_text_library(NAME PACKAGE STEM) follows the option RUNNEL_NAME. STEM.c alone calls the library,
# and STEM_absent.c takes its place where the library is left out.
function(add_text_library name package stem)
    set(mode ${RUNNEL_${name}})
    if(NOT mode MATCHES "^(load|link|off)$")
        message(FATAL_ERROR "RUNNEL_${name} is \"${mode}\", but must be load, link or off")
    endif()

    if(mode STREQUAL "off")
        target_sources(runnel_objects PRIVATE ${stem}_absent.c)
        return()
    endif()

    target_sources(runnel_objects PRIVATE ${stem}.c)
    pkg_check_modules(RUNNEL_${name}_PACKAGE REQUIRED IMPORTED_TARGET ${package})
    set_property(SOURCE ${stem}.c PROPERTY INCLUDE_DIRECTORIES ${RUNNEL_${name}_PACKAGE_INCLUDE_DIRS})

    if(mode STREQUAL "link")
        set_property(SOURCE ${stem}.c PROPERTY COMPILE_DEFINITIONS RN_LIBRARY_IS_LINKED)
        link_package(runnel RUNNEL_${name}_PACKAGE)
        set(text_link_flags ${text_link_flags} ${RUNNEL_${name}_PACKAGE_LDFLAGS} PARENT_SCOPE)
    endif()
endfunction()

add_text_library(PCRE2 libpcre2-8 ops/text/regex/unicode)
add_text_library(UTF8PROC libutf8proc ops/text/letter_case)
