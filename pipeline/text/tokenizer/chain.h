/*
 * Encoding and decoding are both a chain of steps. Each step takes a piece of text, and passes any
 * number of pieces on to the next: a normalizer one, a pre-tokenizer a word at a time. The last
 * step keeps the result. So no step waits for the whole text, and a piece is copied only to change
 * it.
 */
#ifndef RN_TOKENIZER_CHAIN_H
#define RN_TOKENIZER_CHAIN_H

#include "pipeline/text/tokenizer/pattern.h"

enum {
    MAX_STEPS = 128,
    MAX_GROWTH = 32, /* a step may write so many bytes for each that enters the chain */
};

typedef struct step_state step_state;

typedef rn_status take_text(step_state *state, text_view text);

typedef struct {
    take_text *take;
    rn_status (*finish)(step_state *state); /* passes on what it has held back; may be NULL */
    const void *settings;
} text_step;

typedef struct {
    text_step steps[MAX_STEPS];
    size_t count;
    bool needs_origins; /* even when the caller wants no offsets */
    bool keeps_empty;   /* an empty token counts in decoding, but an empty word does not */
    bool is_fused;      /* the last step so far passes on parts of one long token */
} step_list;

/* Appends a step, with a copy of its settings unless `settings_size` is 0. */
void rn_steps_add(file_reader *reader, step_list *list, text_step step, size_t settings_size);

#define ADD_STEP(reader, list, take, settings) \
    rn_steps_add(reader, list, (text_step){take, NULL, &(settings)}, sizeof(settings))

/* The step that ends a chain by appending all that it takes to its own text. */
take_text rn_collect_text;

typedef struct {
    int32_t id;
    byte_range origin;
    uint32_t leading_spaces; /* in characters, and only if they were asked for */
    uint32_t trailing_spaces;
} found_token;

/* All that changes while a list of steps runs. */
typedef struct {
    step_state *states;
    size_t count;
    bool keeps_empty;
    regex_runner regexes;

    growing_block tokens; /* of found_token */
    size_t token_count;
    bool counts_spaces;
} step_chain;

struct step_state {
    text_step step;
    step_chain *chain;
    traced_text text;
    growing_block scratch;
    size_t count; /* for the step's own use; 0 at the start of a text */
};

/* The chain must not move afterwards. The caller frees it, whether or not this succeeds. */
rn_status rn_chain_open(step_chain *chain, const step_list *list, bool is_traced);
void rn_chain_free(step_chain *chain);

rn_status rn_chain_feed(step_chain *chain, text_view text);

/* Ends a text. */
rn_status rn_chain_finish(step_chain *chain);

/* Drops what the steps hold, and their failures, so that a new text can start. */
void rn_chain_reset(step_chain *chain);

/* The text of the last step. */
static inline traced_text *collected_text(step_chain *chain)
{
    return &chain->states[chain->count - 1].text;
}

static inline rn_status pass_on(step_state *state, text_view text)
{
    step_state *next = state + 1;
    return text.length > 0 || state->chain->keeps_empty ? next->step.take(next, text) : RN_OK;
}

/* Passes on the step's own text, and empties it. */
rn_status rn_pass_written(step_state *state);

/* Passes on the first `length` bytes of that text, which is not traced, and keeps the rest. */
rn_status rn_pass_start(step_state *state, size_t length);

/* Adds a token that stands for `source`, which is not empty, and is spelled as `spelling`. */
rn_status rn_chain_add_token(step_chain *chain, int32_t id, text_view source, rn_string spelling);

#endif
