/* Texts for a model, from flags and from UTF-8 files. The path "-" is standard input. */
#ifndef CLI_INPUTS_LINES_H
#define CLI_INPUTS_LINES_H

#include "cli/base/lists.h"

#include <stdbool.h>

/* The caller frees the text, whether or not this succeeds. */
bool lines_read_text(const char *path, char **text);

/* Takes off one line ending, if the text has one at its end. */
void lines_drop_ending(char *text);

typedef struct {
    word_list lines;
    word_list contents; /* of the files, which the lines point into */
} line_list;

/*
 * The `texts`, and then each line of each file, the empty ones too. Lines end with LF, CRLF or CR.
 * Free the list whether or not this succeeds.
 */
bool lines_gather(const word_list *texts, const word_list *paths, line_list *list);
void lines_free(line_list *list);

#endif
