/* Put ahead of a compiled model's program, so that its stdin and stdout are files on the host. */
#ifndef TESTS_PORTS_CORTEX_M_BOARD_H
#define TESTS_PORTS_CORTEX_M_BOARD_H

#include <stdio.h>

extern FILE *board_input;
extern FILE *board_output;

#undef stdin
#undef stdout
#undef getchar
#define stdin board_input
#define stdout board_output
#define getchar() getc(board_input)

#endif
