/* Prints text in aligned columns. */
#include "cli/base/table.h"

#include "cli/base/memory.h"
#include "cli/base/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    GAP = 2
};

void table_add(text_table *table, const char *text)
{
    table->cells = grow_array(table->cells, table->count, sizeof *table->cells);
    table->cells[table->count++] = text_escape(text);
}

void table_add_number(text_table *table, double number, int decimals, const char *unit)
{
    char *text = format_string("%.*f%s", decimals, number, unit);
    table_add(table, text);
    free(text);
}

/* Spaces are held back until text follows them, so that no line ends in any. */
static void print_row(char *const *cells, const char *alignment, const int *widths)
{
    int spaces = 0;

    for (size_t column = 0; alignment[column]; column++) {
        int padding = widths[column] - text_width(cells[column]);
        bool is_right_aligned = alignment[column] == 'r';

        spaces += GAP + (is_right_aligned ? padding : 0);
        if (*cells[column]) {
            printf("%*s%s", spaces, "", cells[column]);
            spaces = 0;
        }
        spaces += is_right_aligned ? 0 : padding;
    }
    putchar('\n');
}

void table_finish(text_table *table)
{
    size_t columns = strlen(table->alignment);
    int *widths = allocate_array(columns, sizeof *widths);
    for (size_t i = 0; i < table->count; i++) {
        int width = text_width(table->cells[i]);
        if (width > widths[i % columns]) {
            widths[i % columns] = width;
        }
    }

    for (size_t i = 0; i + columns <= table->count; i += columns) {
        print_row(table->cells + i, table->alignment, widths);
    }

    for (size_t i = 0; i < table->count; i++) {
        free(table->cells[i]);
    }
    free(table->cells);
    free(widths);
}
