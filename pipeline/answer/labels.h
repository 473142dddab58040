/* Scores shown as their best labels. */
#ifndef RN_ANSWER_LABELS_H
#define RN_ANSWER_LABELS_H

#include "cli/arguments/arguments.h"
#include "pipeline/base/text_file.h"

typedef struct {
    text_lines names;   /* none when classes go by their numbers */
    size_t first_named; /* of a file: the lines between the empty ones at its ends */
    size_t named_end;
    const char *origin;
    const char *activation;
    size_t top_k;
} label_set;

/* Reads the labels that a card's section names, and borrows it. Free the set either way. */
bool labels_open(const cli_arguments *arguments, const cJSON *section, label_set *labels);
void labels_free(label_set *labels);

/* The classes of a tensor of scores, which are along its last axis that is longer than 1. */
bool labels_count_classes(const label_set *labels, const rn_tensor *scores, size_t *classes);

/* Prints `prefix`, a score and a label on each line, for `classes` elements from `first` on. */
void labels_print(const label_set *labels, const char *prefix, const rn_tensor *wide, size_t first,
                  size_t classes);

#endif
