/* WASI has no long jumps. CUnit takes one after a fatal assertion, which here ends the program. */
#ifndef TESTS_PORTS_WASI_SETJMP_H
#define TESTS_PORTS_WASI_SETJMP_H

#include <stdio.h>
#include <stdlib.h>

typedef int jmp_buf[1];

#define setjmp(place) 0
#define longjmp(place, value) (fputs("A fatal assertion failed.\n", stderr), exit(EXIT_FAILURE))

#endif
