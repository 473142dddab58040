# For find_package(runnel): runnel::runnel and runnel::card, and each with _static after it.

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/runnel-targets.cmake)
