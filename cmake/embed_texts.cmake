# A script that writes FILES to OUTPUT, as the rn_embedded_texts of codegen/texts.h. A text is named
# as its file is, without ".in". HIDDEN is a folder of the build, whose name is left out.

file(WRITE ${OUTPUT}.draft "#include \"codegen/texts.h\"\n\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n\n"
    "const rn_named_text rn_embedded_texts[] = {\n")

foreach(path ${FILES})
    get_filename_component(name ${path} NAME)
    string(REGEX REPLACE "\\.in$" "" name ${name})

    file(READ ${path} text)
    string(REPLACE "${HIDDEN}/" "" text "${text}")
    string(REPLACE "\\" "\\\\" text "${text}")
    string(REPLACE "\"" "\\\"" text "${text}")
    string(REPLACE "??" "?\\?" text "${text}")
    string(REPLACE "\n" "\\n" text "${text}")
    file(APPEND ${OUTPUT}.draft "{\"${name}\", \"${text}\"},\n")
endforeach()

file(APPEND ${OUTPUT}.draft "{0},\n};\n")
file(RENAME ${OUTPUT}.draft ${OUTPUT})
