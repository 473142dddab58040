/* Where an input's value comes from: the NAME=FILE that the user typed, and the file itself. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "loaders/data/sound.h"
#include "runnel/model.h"

typedef struct {
    const rn_port *input; /* NULL when the word names none of the model's inputs */
    size_t index;         /* of that input */
    const char *value;    /* what follows "NAME=", or the whole word */
} input_source;

/* Names and paths may both hold equals signs, so the model's names decide where a word splits. */
input_source source_split(const rn_model *model, const char *word);

/*
 * Reads the value of the input called `name` from a file of any supported kind. `input` may be NULL
 * when the model does not list it. A `sample_rate` of 0 leaves sound at the file's rate.
 */
bool source_read(const char *path, const char *name, const rn_port *input, int sample_rate,
                 rn_tensor **tensor);

/* Whether source_read would take the file for sound. */
bool source_is_sound(const char *path);

/* Opens sound to be read piece by piece. Raw samples without a rate are at `sample_rate`. */
bool source_open_sound(const char *path, pcm_format pcm, int sample_rate, sound_reader **reader);

/* Replaces a tensor that came from `origin` with one of the input's dtype, where that is safe. */
bool source_fit(const char *origin, const rn_port *input, rn_tensor **tensor);

#endif
