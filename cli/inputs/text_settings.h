/* What the flags say about text. Words are borrowed from the command line. */
#ifndef CLI_INPUTS_TEXT_SETTINGS_H
#define CLI_INPUTS_TEXT_SETTINGS_H

#include "cli/base/lists.h"

/* What was not given is 0 or NULL. */
typedef struct {
    word_list texts;
    const char *query;
    const char *prompt;
    const char *system;
    word_list stops;
    int64_t max_tokens;
    double temperature;
    double top_p;
    double repetition_penalty;
} text_settings;

#endif
