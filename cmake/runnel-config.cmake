# For find_package(runnel): runnel::runnel, runnel::card and runnel::pipeline, each also with _static,
# and the function runnel_compile_model.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/runnel-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/runnel-compile.cmake)
