/*
 * Text from a language model, piece by piece. These functions are in the library runnel-pipeline.
 * A call that makes a handle sets it to NULL on failure, and NULL may be freed.
 */
#ifndef RUNNEL_GENERATE_H
#define RUNNEL_GENERATE_H

#include "runnel/card.h"
#include "runnel/chat.h"

/* A decoder or an encoder-decoder, with its tokenizer. Any number of threads may share it. */
typedef struct rn_language_model rn_language_model;

/* Loads a Hugging Face folder, or a card that has `text`. `options` may be NULL. */
RN_API RN_MUST_CHECK rn_status rn_language_model_load(const char *path, const rn_options *options,
                                                      rn_language_model **model);

/* The same from a card, which must outlive the model. */
RN_API RN_MUST_CHECK rn_status rn_language_model_create(const rn_card *card,
                                                        const rn_options *options,
                                                        rn_language_model **model);

/* Free its generations first. */
RN_API void rn_language_model_free(rn_language_model *model);

/*
 * One caller's cache and settings, for one text after another. One thread uses it at a time. After
 * any failure it can be started again.
 */
typedef struct rn_generation rn_generation;

/* Any thread may make generations on a shared model, which must outlive them. */
RN_API RN_MUST_CHECK rn_status rn_generation_create(const rn_language_model *model,
                                                    rn_generation **generation);
RN_API void rn_generation_free(rn_generation *generation);

/* How it chooses tokens, which is at first as the card says. Change a copy, and set that. */
RN_API const rn_sampling *rn_generation_sampling(const rn_generation *generation);
RN_API RN_MUST_CHECK rn_status rn_generation_set_sampling(rn_generation *generation,
                                                          const rn_sampling *sampling);

/* The same seed and prompts give the same texts. Without it, no two generations draw alike. */
RN_API void rn_generation_set_seed(rn_generation *generation, uint64_t seed);

/* The most tokens in a text. The default, 0, is no limit. */
RN_API void rn_generation_set_max_tokens(rn_generation *generation, size_t max_tokens);

/* A text ends before the first of these that it would hold. They are copied, and replace any. */
RN_API RN_MUST_CHECK rn_status rn_generation_set_stop_strings(rn_generation *generation,
                                                              const char *const *strings,
                                                              size_t count);

/*
 * As rn_session_set_cancelled: the one call that any thread, or a signal handler, may make while
 * another thread uses the generation. Once it is cleared, the text can go on.
 */
RN_API void rn_generation_set_cancelled(rn_generation *generation, bool cancelled);

/*
 * These begin a new text: what follows a prompt, or the next turn of a conversation. The cache is
 * kept as far as it agrees with the new prompt, so a conversation that has grown costs only its
 * new messages. A prompt that is longer than the model's context fails with RN_LIMIT.
 */
RN_API RN_MUST_CHECK rn_status rn_generation_start(rn_generation *generation, const char *prompt);
RN_API RN_MUST_CHECK rn_status rn_generation_start_chat(rn_generation *generation,
                                                        const rn_conversation *conversation);

/*
 * Runs the model until there is more text, and gives that piece, which never splits a character.
 * It has a NUL after it, and is valid until the next call. At the end its bytes are NULL. A text
 * that fills the context before it ends fails with RN_LIMIT.
 */
RN_API RN_MUST_CHECK rn_status rn_generation_next(rn_generation *generation, rn_string *piece);

typedef enum rn_text_end {
    RN_TEXT_GOES_ON = 0,
    RN_TEXT_STOP_TOKEN = 1, /* the model ended it */
    RN_TEXT_STOP_STRING = 2,
    RN_TEXT_MAX_TOKENS = 3,
} rn_text_end;

/* Later releases add fields at the end. */
typedef struct rn_generated {
    rn_string text;       /* the pieces so far, with a NUL after them */
    rn_token_list tokens; /* those that were chosen, with the stop token */
    size_t prompt_tokens;
    size_t reused_tokens; /* of the prompt's, which the cache held already */
    rn_text_end end;
} rn_generated;

/* The text since the last start. It is valid until the next call that changes the generation. */
RN_API const rn_generated *rn_generation_result(rn_generation *generation);

#endif
