/* Where an input's value comes from: the NAME=FILE that the user typed, and the file itself. */
#ifndef CLI_INPUTS_SOURCE_H
#define CLI_INPUTS_SOURCE_H

#include "loaders/data/json_array.h"
#include "loaders/data/picture.h"
#include "loaders/data/sound.h"
#include "runnel/card.h"
#include "runnel/picture.h"

enum {
    USUAL_SAMPLE_RATE = 16000
};

/* How files become values. */
typedef struct {
    const rn_card *card; /* or NULL */
    int sample_rate;     /* 0 when it was not given */
    pcm_format pcm;
    size_t memory_limit;
    int *sound_rate; /* unless NULL, it is set to the rate at which sound is read */
} source_settings;

/* The sound that an input takes. --sample-rate wins over the card, and without both the rate is 0.
 */
rn_audio_section source_audio_section(const source_settings *settings, const char *name);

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
bool source_read(const source_settings *settings, const char *path, const value_request *request,
                 const rn_port *input, rn_tensor **tensor);

/* Whether source_read would take the file for sound. */
bool source_is_sound(const source_settings *settings, const char *path, const char *name);

/* Opens sound for an input, to be read piece by piece. */
bool source_open_sound(const source_settings *settings, const char *path, const char *name,
                       sound_file **file);

/* The same two for a picture or a video, which is read frame by frame. */
bool source_is_picture(const source_settings *settings, const char *path, const char *name);
bool source_open_picture(const source_settings *settings, const char *path, const char *name,
                         picture_file **file);

/* The file's current frame: borrowed, or prepared for an input. */
rn_picture source_pixels(const picture_file *file);
bool source_prepare_picture(const source_settings *settings, const picture_file *file,
                            const rn_port *input, rn_tensor **tensor);

/* Replaces a tensor that came from `origin` with one of the input's dtype, where that is safe. */
bool source_fit(const char *origin, const rn_port *input, rn_tensor **tensor);

#endif
