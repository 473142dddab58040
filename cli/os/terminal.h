/* The standard streams, and the terminal that they may lead to. */
#ifndef CLI_OS_TERMINAL_H
#define CLI_OS_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

/* The keys that end typed input, such as "Ctrl-D". */
extern const char terminal_end_key[];

/*
 * Call it first. The streams then carry bytes unchanged, a terminal shows UTF-8 and obeys escape
 * sequences, and a write to a closed pipe or past a size limit is a failure like any other.
 */
void terminal_prepare(void);

/* Whether a standard stream is a terminal. */
bool terminal_is(FILE *stream);

/* The next line of standard input, with its ending, for the caller to free. NULL at the end. */
char *terminal_read_line(void);

#endif
