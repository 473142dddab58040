/* Showing text that came from outside, such as a model's names, which can hold any bytes. */
#ifndef CLI_BASE_TEXT_H
#define CLI_BASE_TEXT_H

#include "loaders/data/failure.h"
#include "runnel/tensor.h"

#include <stdio.h>

/* A copy, which the caller frees, with \xNN for each byte that is not printable UTF-8. */
char *text_escape(const char *text);

/* The columns that escaped text takes on a terminal. */
int text_width(const char *escaped);

/* Writes one escaped line, and its newline. */
void print_line(FILE *file, const char *format, ...) PRINTF_LIKE(2);

/* Writes a model's text to stdout. A terminal gets it escaped, but for newlines and tabs. */
void print_prose(rn_string text);

/* Shows progress on the last line, if stderr is a terminal. Other lines to stderr erase it. */
void status_show(const char *format, ...) PRINTF_LIKE(1);
void status_erase(void);

/* Erases it if stdout is a terminal too. For whoever is about to print a result. */
void status_make_way(void);

/* Tells the user of a choice made on their behalf. */
#define PRINT_NOTE(...) print_line(stderr, "runnel: note: " __VA_ARGS__)

/* Tells the user why the latest call failed. */
#define PRINT_FAILURE() print_line(stderr, "runnel: %s", failure_message())

#endif
