# CMake knows WASI by itself only from version 3.31 on.

set(WASI 1)
