/*
 * Model cards: small YAML files that name a model, pin its sizes and inputs, and say how to stream
 * it. These functions are in a library of their own, runnel-card, so runnel.h leaves them out.
 *
 * A card does not change, so any number of threads may share it. Nothing that is made from a card
 * refers to it, and so it may be freed at any time. A mistake in one fails with RN_INVALID_MODEL,
 * and rn_last_error gives the file and the line.
 */
#ifndef RUNNEL_CARD_H
#define RUNNEL_CARD_H

#include "runnel/model.h"
#include "runnel/options.h"
#include "runnel/stream_options.h"

typedef struct rn_card rn_card;

/* Whether a path is a card's and not a model's: it ends in .yaml or .yml, in either case. */
RN_API bool rn_path_is_card(const char *path);

/*
 * Reads a card, but none of the files that it names. One of a later version than this library knows
 * fails with RN_UNSUPPORTED. On failure `card` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_card_load(const char *path, rn_card **card);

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

/* The next three are the steps of rn_card_load_model, for a caller who overrides a pin. */

/* The path for rn_model_load, with the card's folder before it. Valid as long as the card. */
RN_API const char *rn_card_model_path(const rn_card *card);

/*
 * Adds the card's `dims` and `pins`. Pins made afterwards win over them. If there are any, this
 * reads the model for its names and types. A failure may leave some of them added.
 */
RN_API RN_MUST_CHECK rn_status rn_card_apply_pins(const rn_card *card, rn_options *options);

/* Fails when the card describes an input, an output or a time axis that the model lacks. */
RN_API RN_MUST_CHECK rn_status rn_card_check_model(const rn_card *card, const rn_model *model);

/*
 * The whole card as JSON with the same keys, for programs that prepare inputs and show outputs.
 * Paths have the card's folder before them, and what may be one item or a list is a list. Valid as
 * long as the card.
 */
RN_API const char *rn_card_json(const rn_card *card);

#endif
