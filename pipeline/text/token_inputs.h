/* Texts as the inputs of a model: its ids, mask, types and positions, under a card's names. */
#ifndef RN_TEXT_TOKEN_INPUTS_H
#define RN_TEXT_TOKEN_INPUTS_H

#include "runnel/card.h"
#include "runnel/session.h"
#include "runnel/tokenizer.h"

typedef enum {
    TOKEN_INPUT_NONE,
    TOKEN_INPUT_IDS,
    TOKEN_INPUT_MASK,
    TOKEN_INPUT_TYPES,
    TOKEN_INPUT_POSITIONS,
} token_input_kind;

/* A NULL section has the usual names. */
token_input_kind rn_token_input_kind(const rn_text_section *section, const rn_port *input);

/*
 * Makes a tensor of the input's dtype and rank from [rows, length] values, for the caller to free.
 * A third axis in front, as the positions of some models have, repeats them.
 */
rn_status rn_token_input_make(const rn_port *input, const int64_t *values, size_t rows,
                              size_t length, rn_tensor **tensor);

/* A model that takes text, and its tokenizer. */
typedef struct {
    const rn_text_section *section;
    const rn_model *model;
    rn_tokenizer *tokenizer;
    size_t fixed_rows;   /* 0 when the model takes any number of texts */
    size_t fixed_length; /* 0 when it takes any number of tokens */
    bool has_mask;
} text_front;

/* Borrows the card and the model. Close the front whether or not this succeeds. */
rn_status rn_text_front_open(const rn_card *card, const rn_model *model, text_front *front);
void rn_text_front_close(text_front *front);

/* Encodes a text, and a `pair` that may be NULL, cut to what the card and the model allow. */
rn_status rn_text_front_encode(const text_front *front, const char *text, const char *pair,
                               rn_encoding **encoding);

/* The tokens in each row of a batch of these texts. */
size_t rn_text_front_length(const text_front *front, const rn_encoding *const *texts, size_t count);

/*
 * Pads the texts on the right, and makes the value of one of the model's inputs, for the caller to
 * free. It is NULL for an input that takes no tokens. Spare rows repeat the last text.
 */
rn_status rn_text_front_make(const text_front *front, const rn_encoding *const *texts, size_t count,
                             const rn_port *input, rn_tensor **tensor);

/* Binds all such inputs. `held` has a place for each of the model's inputs, and owns the values. */
rn_status rn_text_front_bind(const text_front *front, const rn_encoding *const *texts, size_t count,
                             rn_session *session, rn_tensor **held);

#endif
