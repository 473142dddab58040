/*
 * A vector for each text, as a Hugging Face folder or a card's `embed` says. These functions are in
 * the library runnel-pipeline. A call that makes a handle sets it to NULL on failure.
 *
 * One thread uses an embedder at a time, and each thread that runs a shared model has its own.
 * After any failure an embedder can be used again.
 */
#ifndef RUNNEL_EMBED_H
#define RUNNEL_EMBED_H

#include "runnel/card.h"
#include "runnel/session.h"

typedef struct rn_embedder rn_embedder;

/* Loads a folder or a card, and its model, which the embedder then owns. `options` may be NULL. */
RN_API RN_MUST_CHECK rn_status rn_embedder_load(const char *path, const rn_options *options,
                                                rn_embedder **embedder);

/* Any thread may make embedders on a shared card and model. Both must outlive them. */
RN_API RN_MUST_CHECK rn_status rn_embedder_create(const rn_card *card, const rn_model *model,
                                                  rn_embedder **embedder);

/* NULL is allowed. */
RN_API void rn_embedder_free(rn_embedder *embedder);

/* Copies what to put before each text, such as "query: ", in place of the card's prompt. */
RN_API RN_MUST_CHECK rn_status rn_embedder_set_prompt(rn_embedder *embedder, const char *prompt);

/*
 * Makes a float32 tensor with a row for each text, for the caller to free. Texts of about one
 * length run together, so give many at once. One that is longer than the model takes is cut.
 */
RN_API RN_MUST_CHECK rn_status rn_embedder_run(rn_embedder *embedder, const char *const *texts,
                                               size_t count, rn_tensor **vectors);

/* How many texts the last run cut. */
RN_API size_t rn_embedder_cut_count(const rn_embedder *embedder);

/* The embedder's own session, for its threads, its time limit and cancelling. */
RN_API rn_session *rn_embedder_session(rn_embedder *embedder);

#endif
