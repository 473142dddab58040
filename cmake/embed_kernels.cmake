# A script that writes the files of FOLDER to OUTPUT, as the C table `ocl_files`.

file(GLOB names RELATIVE ${FOLDER} ${FOLDER}/*)
set(texts "")
set(entries "")

foreach(name ${names})
    string(MAKE_C_IDENTIFIER ${name} identifier)
    file(READ ${FOLDER}/${name} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
    string(APPEND texts "static const char ${identifier}[] = {${bytes}0};\n")
    string(APPEND entries "    {\"${name}\", ${identifier}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"devices/opencl/driver/program.h\"\n\n${texts}\n"
    "const ocl_file ocl_files[] = {\n${entries}    {0},\n};\n")
