/* Text in aligned columns, on stdout. */
#ifndef CLI_BASE_TABLE_H
#define CLI_BASE_TABLE_H

#include <stddef.h>

/* Start from `{.alignment = "llr"}`: one letter per column, for left or right. */
typedef struct {
    const char *alignment;
    char **cells;
    size_t count;
} text_table;

/* Adds an escaped copy of `text` as the next cell. Rows fill from left to right. */
void table_add(text_table *table, const char *text);

/* Adds a number with this many decimals, and then its unit. */
void table_add_number(text_table *table, double number, int decimals, const char *unit);

/* Prints the rows, indented, and frees the cells. */
void table_finish(text_table *table);

#endif
