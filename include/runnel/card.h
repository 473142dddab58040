/*
 * Model cards: small YAML files that name a model, pin its sizes and inputs, and say how to stream
 * it. These functions are in a library of their own, runnel-card, so runnel.h leaves them out.
 *
 * A card does not change, so any number of threads may share it. Models and options that are made
 * from a card do not refer to it, so it may be freed before them. A mistake in a card fails with
 * RN_INVALID_MODEL, and rn_last_error gives the file and the line.
 */
#ifndef RUNNEL_CARD_H
#define RUNNEL_CARD_H

#include "runnel/builder.h"
#include "runnel/card_sections.h"
#include "runnel/model.h"
#include "runnel/options.h"
#include "runnel/stream_options.h"

typedef struct rn_card rn_card;

/* Whether a path is for rn_card_open: it is a folder, or ends in .yaml or .yml, in either case. */
RN_API bool rn_path_is_card(const char *path);

/*
 * Reads a card, but none of the files that it names. One of a later version than this library knows
 * fails with RN_UNSUPPORTED. On failure `card` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_card_load(const char *path, rn_card **card);

/*
 * Makes a card of what a Hugging Face folder's configuration files say. A `variant` such as "q4"
 * chooses model_q4.onnx; NULL chooses the plain file, or the only one. A static link of this
 * function or the next needs cJSON, which the pipeline library's flags include.
 */
RN_API RN_MUST_CHECK rn_status rn_card_load_folder(const char *path, const char *variant,
                                                   rn_card **card);

/* Either of the two, as `path` is a file or a folder. */
RN_API RN_MUST_CHECK rn_status rn_card_open(const char *path, rn_card **card);

/* NULL is allowed. */
RN_API void rn_card_free(rn_card *card);

/*
 * Loads the card's model with its pins, and checks the card against it. `options` may be NULL. They
 * are not changed, and the card's pins win over theirs. On failure `model` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_card_load_model(const rn_card *card, const rn_options *options,
                                                  rn_model **model);

/* Whether the card says how to stream its model. */
RN_API bool rn_card_has_stream(const rn_card *card);

/* Adds the card's streaming set-up, if it has one. Settings made afterwards win over it. */
RN_API RN_MUST_CHECK rn_status rn_card_apply_stream(const rn_card *card,
                                                    rn_stream_options *options);

/* The model's file, with the card's folder before it. Valid as long as the card. */
RN_API const char *rn_card_model_path(const rn_card *card);

/* The next three are the steps of rn_card_load_model, for a caller who overrides a pin. */

/*
 * Adds the card's `dims` and `pins`. Pins made afterwards win over them. If there are any, this
 * reads the model for its names and types. A failure may leave some of them added. It also sets the
 * card's `device`, unless the options have one.
 */
RN_API RN_MUST_CHECK rn_status rn_card_apply_pins(const rn_card *card, rn_options *options);

/* As rn_model_load on the card's file, with the card's `features` joined to it. */
RN_API RN_MUST_CHECK rn_status rn_card_read_model(const rn_card *card, const rn_options *options,
                                                  rn_model **model);

/* Fails when the card describes an input, an output or a time axis that the model lacks. */
RN_API RN_MUST_CHECK rn_status rn_card_check_model(const rn_card *card, const rn_model *model);

/*
 * The rest gives the card's contents, which are valid as long as the card. Paths have the card's
 * folder before them. Except in rn_card_json, a NULL card stands for one that says nothing.
 */

/*
 * What the card says of one input or output. At most one kind of section is not NULL. Later
 * releases add kinds of section at the end.
 */
typedef struct rn_card_port {
    const char *name;
    const rn_image_section *image;
    const rn_audio_section *audio;
    const rn_labels_section *labels;
    const rn_segments_section *segments;
    const rn_features_section *features; /* only beside `audio` */
    const rn_boxes_section *boxes;
    const rn_mask_section *mask;
} rn_card_port;

/* The classes of a port's `labels`, `boxes` or `mask`; or NULL. */
RN_API const rn_labels_section *rn_card_port_labels(const rn_card_port *port);

/* Never NULL: for a name that the card does not list, all fields are. */
RN_API const rn_card_port *rn_card_input(const rn_card *card, const char *name);
RN_API const rn_card_port *rn_card_output(const rn_card *card, const char *name);

/* In the card's order. NULL when `index` is past the last one. */
RN_API const rn_card_port *rn_card_input_at(const rn_card *card, size_t index);
RN_API const rn_card_port *rn_card_output_at(const rn_card *card, size_t index);

typedef struct rn_card_dim {
    const char *name; /* a symbol, or INPUT:INDEX */
    int64_t size;
} rn_card_dim;

/* The card's `dims`. NULL when `index` is past the last one. */
RN_API const rn_card_dim *rn_card_dim_at(const rn_card *card, size_t index);

/* Whether the card has `pins`. Their values take their types from the model. */
RN_API bool rn_card_has_pins(const rn_card *card);

/* An output that is fed back to an input. */
typedef struct rn_card_state {
    const char *output;
    const char *input;
} rn_card_state;

enum {
    RN_CARD_WINDOW_ALL = -1
};

/* A number is 0 where the card does not give it. */
typedef struct rn_card_streamed_input {
    const char *name;
    int64_t window; /* or RN_CARD_WINDOW_ALL */
    int64_t hop;
    int64_t rate;
} rn_card_streamed_input;

/* A number is 0 where the card does not give it. Later releases add fields at the end. */
typedef struct rn_card_stream {
    const char *const *axes;
    size_t axis_count;
    const rn_card_state *states;
    size_t state_count;
    const rn_card_streamed_input *inputs;
    size_t input_count;
    int64_t capacity;
    int64_t quantum;
    int64_t modulus;
    int64_t remainder;
    const char *const *length_inputs;
    size_t length_input_count;
} rn_card_stream;

/*
 * Never NULL: a card without `stream` gives one with no axes. With `features` it is about the model
 * that they make, whose time is in samples, and which holds its state and its steps inside.
 */
RN_API const rn_card_stream *rn_card_stream_section(const rn_card *card);

/*
 * Whether even a whole signal must be streamed: the card has `stream`, and either its model goes in
 * steps, or it has a length input, or an output has `segments`, whose times come from the stream's
 * rates.
 */
RN_API bool rn_card_needs_stream(const rn_card *card);

/* The sample rate of the card's first input that has an `audio` section, or else 0. */
RN_API int rn_card_sample_rate(const rn_card *card);

/* NULL when the card has no `text`. */
RN_API const rn_text_section *rn_card_text(const rn_card *card);

/* Never NULL: a card without the section gives the defaults. */
RN_API const rn_table_section *rn_card_table(const rn_card *card);
RN_API const rn_embed_section *rn_card_embed(const rn_card *card);
RN_API const rn_generate_section *rn_card_generate(const rn_card *card);

/* NULL without `transcribe`. */
RN_API const rn_transcribe_section *rn_card_transcribe(const rn_card *card);

/*
 * Adds the nodes of a front end to a builder that follows the default opset. `sound` is float32
 * [channels, samples]. The features are [channels, frames, bins, parts], with two parts if they are
 * complex and otherwise one. This reads the section's file of statistics.
 */
RN_API RN_MUST_CHECK rn_status rn_builder_features(rn_builder *builder,
                                                   const rn_features_section *section,
                                                   int sample_rate, const rn_wire *sound,
                                                   const rn_wire **features);

/* The whole card as JSON with the same keys. What may be one item or a list is a list. */
RN_API const char *rn_card_json(const rn_card *card);

#endif
