/*
 * Text as tokens and back, as a Hugging Face tokenizer.json says. These functions are in the
 * library runnel-pipeline. Text is UTF-8, and may hold NULs. Anything else fails with RN_BAD_INPUT.
 */
#ifndef RUNNEL_TOKENIZER_H
#define RUNNEL_TOKENIZER_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* A tokenizer does not change, so any number of threads may share it. */
typedef struct rn_tokenizer rn_tokenizer;

/*
 * Reads a tokenizer.json, or the one in a folder. A part that Runnel lacks fails with
 * RN_UNSUPPORTED. On failure `tokenizer` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_tokenizer_load(const char *path, rn_tokenizer **tokenizer);

/* NULL is allowed. */
RN_API void rn_tokenizer_free(rn_tokenizer *tokenizer);

/* One more than the largest id. */
RN_API size_t rn_tokenizer_size(const rn_tokenizer *tokenizer);

/* The id of a token as the file spells it, or -1. */
RN_API int64_t rn_tokenizer_find(const rn_tokenizer *tokenizer, const char *token);

/* That spelling, valid as long as the tokenizer. Its bytes are NULL when no token has the id. */
RN_API rn_string rn_tokenizer_token(const rn_tokenizer *tokenizer, int64_t id);

RN_API bool rn_tokenizer_is_special(const rn_tokenizer *tokenizer, int64_t id);

/* What to encode. All zeros but for `text` gives the tokens that a model takes for it. */
typedef struct rn_encode_request {
    rn_string text;
    rn_string pair; /* a second text, such as a passage after a query; NULL bytes for none */

    bool omits_special; /* leaves out the tokens that the file puts around the texts */

    /* Cuts the texts so that there are at most so many tokens. 0 is as the file says, and SIZE_MAX
     * cuts nothing. */
    size_t max_length;

    bool wants_offsets;
    uint64_t reserved[4];
} rn_encode_request;

/* The bytes of a text that a token stands for. Both are 0 for a token that was put around it. */
typedef struct rn_token_span {
    size_t start;
    size_t end;
} rn_token_span;

/* The tokens of a text, without padding. Later releases add fields at the end. */
typedef struct rn_encoding {
    size_t count;
    const int64_t *ids;
    const int64_t *types;         /* a model's `token_type_ids` */
    const rn_token_span *offsets; /* NULL unless they were asked for */
    size_t cut_count;             /* the tokens that were cut off */

    /* With the offsets, the text that each is in: 0 or 1, and -1 for a token put around them. */
    const int8_t *texts;
} rn_encoding;

/* The caller frees the encoding. On failure it is set to NULL. */
RN_API RN_MUST_CHECK rn_status rn_tokenizer_encode(const rn_tokenizer *tokenizer,
                                                   const rn_encode_request *request,
                                                   rn_encoding **encoding);

/* NULL is allowed. */
RN_API void rn_encoding_free(rn_encoding *encoding);

/* Turns tokens into text as they come. One thread uses it at a time. */
typedef struct rn_detokenizer rn_detokenizer;

/* The tokenizer must outlive it. On failure `detokenizer` is set to NULL. */
RN_API RN_MUST_CHECK rn_status rn_detokenizer_create(const rn_tokenizer *tokenizer,
                                                     bool keeps_special,
                                                     rn_detokenizer **detokenizer);

/* NULL is allowed. */
RN_API void rn_detokenizer_free(rn_detokenizer *detokenizer);

/*
 * Push takes the next tokens, and flush ends the text and starts a new one. Each gives the piece of
 * text that has become final, which may be empty and never splits a character. It has a NUL after
 * it, and is valid until the next call. Joined up, the pieces do not depend on how the tokens were
 * divided among pushes. An id that no token has gives no text.
 */
RN_API RN_MUST_CHECK rn_status rn_detokenizer_push(rn_detokenizer *detokenizer, const int64_t *ids,
                                                   size_t count, rn_string *piece);
RN_API RN_MUST_CHECK rn_status rn_detokenizer_flush(rn_detokenizer *detokenizer, rn_string *piece);

#endif
