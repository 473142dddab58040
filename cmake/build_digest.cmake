# A script for cache.cmake: writes a header with the digest of some settings and files.

include(${inputs})

set(text "${settings} ${configuration}\n")
foreach(file ${files})
    file(SHA256 ${file} digest)
    string(APPEND text "${digest} ${file}\n")
endforeach()

string(SHA256 digest "${text}")
file(WRITE ${output} "#define RN_BUILD_DIGEST \"${digest}\"\n")
