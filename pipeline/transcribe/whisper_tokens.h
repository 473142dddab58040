/*
 * Whisper's special tokens, and the rules for where they may stand. Its ids run from those of text
 * through `end`, `start`, the languages and the tasks to `no_times`, after which each is a time.
 */
#ifndef RN_TRANSCRIBE_WHISPER_TOKENS_H
#define RN_TRANSCRIBE_WHISPER_TOKENS_H

#include "pipeline/generate/decoder.h"
#include "runnel/tokenizer.h"

enum {
    LANGUAGE_CAPACITY = 8
};

typedef struct {
    const rn_tokenizer *tokenizer;
    int64_t end;
    int64_t start;
    int64_t translate; /* the languages lie between `start` and this */
    int64_t transcribe;
    int64_t no_times;
} whisper_tokens;

typedef struct {
    char text[LANGUAGE_CAPACITY];
} language_code;

/* Borrows the tokenizer. */
rn_status rn_whisper_tokens_find(const rn_tokenizer *tokenizer, whisper_tokens *tokens);

static inline bool whisper_is_time(const whisper_tokens *tokens, int64_t id)
{
    return id > tokens->no_times;
}

/* `code` may be in either case, and may go on with a region, as "en-US" does. */
rn_status rn_whisper_find_language(const whisper_tokens *tokens, const char *code, int64_t *id);
language_code rn_whisper_language_code(const whisper_tokens *tokens, int64_t id);

/* The rest take scores that reach at least to `no_times`, and rule out tokens among them. */

void rn_whisper_keep_languages(const whisper_tokens *tokens, token_scores scores);

/* Rules out the tokens that only a prompt may hold. */
void rn_whisper_keep_speech(const whisper_tokens *tokens, token_scores scores);

/* Keeps to phrases that each stand between two times, in order. `said` follows the prompt. */
void rn_whisper_keep_timed(const whisper_tokens *tokens, rn_token_list said, token_scores scores);

#endif
