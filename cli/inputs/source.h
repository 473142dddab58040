/* Where an input's value comes from: the NAME=FILE that the user typed, and the file itself. */
#ifndef CLI_INPUTS_SOURCE_H
#define CLI_INPUTS_SOURCE_H

#include "cli/arguments/arguments.h"
#include "loaders/data/json_array.h"

enum {
    USUAL_SAMPLE_RATE = 16000
};

typedef struct {
    const rn_port *input; /* NULL when the word names none of the model's inputs */
    size_t index;         /* of that input, among those that can be fed */
    const char *value;    /* what follows "NAME=", or the whole word */
} input_source;

/* Names and paths may both hold equals signs, so the model's names decide where a word splits. */
input_source source_split(const rn_model *model, const char *word);

/*
 * Reads the value of the requested input from a file of any supported kind, or from inline
 * JSON, and prepares it as the card says. `input` may be NULL when the model does not list it.
 */
bool source_read(const cli_arguments *arguments, const char *path, const value_request *request,
                 const rn_port *input, rn_tensor **tensor);

/* Whether source_read would take the file for sound. */
bool source_is_sound(const cli_arguments *arguments, const char *path, const char *name);

/* Opens sound for an input, to be read piece by piece. */
bool source_open_sound(const cli_arguments *arguments, const char *path, const char *name,
                       sound_reader **reader);

/* Replaces a tensor that came from `origin` with one of the input's dtype, where that is safe. */
bool source_fit(const char *origin, const rn_port *input, rn_tensor **tensor);

#endif
