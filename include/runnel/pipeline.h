/*
 * Carrying out a card: pictures, sound and text go in, and labels and segments come out. These
 * functions are in a library of their own, runnel-pipeline, so runnel.h leaves them out. It takes
 * decoded pixels and samples, and knows no media format. The headers below offer each step alone.
 *
 * One thread uses a pipeline at a time, and each thread that runs a shared model has its own. After
 * any failure a pipeline can be used again.
 */
#ifndef RUNNEL_PIPELINE_H
#define RUNNEL_PIPELINE_H

#include "runnel/card.h"
#include "runnel/picture.h"
#include "runnel/result.h"
#include "runnel/session.h"
#include "runnel/sound.h"
#include "runnel/vision.h"

typedef struct rn_pipeline rn_pipeline;

/*
 * Any thread may make pipelines on a shared card and model. Both must outlive them. This reads the
 * card's label files. On failure `pipeline` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_pipeline_create(const rn_card *card, const rn_model *model,
                                                  rn_pipeline **pipeline);

/* Loads a card and its model, which the pipeline then owns. `options` may be NULL. */
RN_API RN_MUST_CHECK rn_status rn_pipeline_load(const char *card_path, const rn_options *options,
                                                rn_pipeline **pipeline);

/* NULL is allowed. */
RN_API void rn_pipeline_free(rn_pipeline *pipeline);

/*
 * These prepare a copy of an input's value, which serves every run until the input is set again or
 * cleared. A failure leaves the input without a value. A NULL `input` is the card's only input
 * with an `image` section, or its only one with an `audio` section.
 */
RN_API RN_MUST_CHECK rn_status rn_pipeline_set_picture(rn_pipeline *pipeline, const char *input,
                                                       const rn_picture *picture);
RN_API RN_MUST_CHECK rn_status rn_pipeline_set_sound(rn_pipeline *pipeline, const char *input,
                                                     const rn_sound *sound);

/*
 * The same for the inputs that take tokens, as the card's `text` says. `pair` is a second text,
 * such as a passage after a query, or NULL. Texts that are longer than the model takes are cut, and
 * `is_cut`, which may be NULL, tells of that.
 */
RN_API RN_MUST_CHECK rn_status rn_pipeline_set_text(rn_pipeline *pipeline, const char *text,
                                                    const char *pair, bool *is_cut);

/*
 * The same for a value that needs no preparing, of a named input with or without a default. When
 * the card streams, only sound is pushed, and this is a static input or the first value of state.
 */
RN_API RN_MUST_CHECK rn_status rn_pipeline_set_tensor(rn_pipeline *pipeline, const char *input,
                                                      const rn_tensor *tensor);

/* Frees the values of all inputs. Those that have a default go back to it. */
RN_API void rn_pipeline_clear_inputs(rn_pipeline *pipeline);

/* How many labels each row gets, or the most boxes. The default, 0, is what the card says. */
RN_API void rn_pipeline_set_top_k(rn_pipeline *pipeline, size_t top_k);

/* The threshold of boxes and of masks. The default, NaN, is what the card says. */
RN_API void rn_pipeline_set_threshold(rn_pipeline *pipeline, double threshold);

/* As rn_session_set_time_limit. When the card streams, the limit is for each piece of the sound. */
RN_API RN_MUST_CHECK rn_status rn_pipeline_set_time_limit(rn_pipeline *pipeline, double seconds);

/*
 * As rn_session_set_cancelled: the one call that any thread, or a signal handler, may make while
 * another thread uses the pipeline. A stream stops before its next piece of the sound.
 */
RN_API void rn_pipeline_set_cancelled(rn_pipeline *pipeline, bool cancelled);

/*
 * Runs the model, or streams it if rn_card_needs_stream says so. The caller frees the result, which
 * is empty when the card has no labels, segments, boxes or mask. The last two lie on the picture of
 * the first input that was given one.
 */
RN_API RN_MUST_CHECK rn_status rn_pipeline_run(rn_pipeline *pipeline, rn_result **result);

/*
 * The pipeline's own session, for its seed and threads and for the outputs of the last run. NULL
 * when the card streams. Leave its inputs to the pipeline.
 */
RN_API rn_session *rn_pipeline_session(rn_pipeline *pipeline);

#endif
