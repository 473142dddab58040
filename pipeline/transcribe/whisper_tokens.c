/* Finds Whisper's special tokens by their spelling, and narrows the choice of the next token. */
#include "pipeline/transcribe/whisper_tokens.h"

#include "loaders/base/try.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define OPENING "<|"
#define CLOSING "|>"

enum {
    /* Whisper's first phrase starts within a second, in its steps of 20 ms. */
    LATEST_FIRST_TIME = 50,
    LIST_CAPACITY = 512,
};

rn_status rn_whisper_tokens_find(const rn_tokenizer *tokenizer, whisper_tokens *tokens)
{
    static const char *const names[] = {"<|endoftext|>", "<|startoftranscript|>", "<|translate|>",
                                        "<|transcribe|>", "<|notimestamps|>"};
    int64_t *const ids[] = {&tokens->end, &tokens->start, &tokens->translate, &tokens->transcribe,
                            &tokens->no_times};

    tokens->tokenizer = tokenizer;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        *ids[i] = rn_tokenizer_find(tokenizer, names[i]);
        if (*ids[i] < 0 || (i > 0 && *ids[i] < *ids[i - 1])) {
            return STATUS_FAIL(RN_INVALID_MODEL,
                               "the tokenizer is not Whisper's: %s is missing or out of order",
                               names[i]);
        }
    }
    return RN_OK;
}

language_code rn_whisper_language_code(const whisper_tokens *tokens, int64_t id)
{
    language_code code = {{0}};
    rn_string token = rn_tokenizer_token(tokens->tokenizer, id);

    size_t marks = strlen(OPENING CLOSING);
    if (token.length > marks && token.length - marks < sizeof code.text) {
        memcpy(code.text, token.bytes + strlen(OPENING), token.length - marks);
    }
    return code;
}

static bool names_language(const char *word, const char *code)
{
    const int case_bit = 'a' ^ 'A';

    size_t length = strcspn(word, "-_");
    bool is_same = length > 0 && length == strlen(code);
    for (size_t i = 0; is_same && i < length; i++) {
        is_same = (word[i] | case_bit) == code[i];
    }
    return is_same;
}

rn_status rn_whisper_find_language(const whisper_tokens *tokens, const char *code, int64_t *id)
{
    char known[LIST_CAPACITY] = "";

    for (int64_t language = tokens->start + 1; language < tokens->translate; language++) {
        language_code other = rn_whisper_language_code(tokens, language);
        if (names_language(code, other.text)) {
            *id = language;
            return RN_OK;
        }

        size_t length = strlen(known);
        snprintf(known + length, sizeof known - length, " %s", other.text);
    }
    return STATUS_REFUSE("the model has no language \"%s\"; its codes are%s", code, known);
}

static void rule_out(token_scores scores, int64_t first, int64_t end)
{
    for (int64_t id = first; id < end && id < (int64_t)scores.count; id++) {
        scores.values[id] = -INFINITY;
    }
}

void rn_whisper_keep_languages(const whisper_tokens *tokens, token_scores scores)
{
    rule_out(scores, 0, tokens->start + 1);
    rule_out(scores, tokens->translate, INT64_MAX);
}

void rn_whisper_keep_speech(const whisper_tokens *tokens, token_scores scores)
{
    rule_out(scores, tokens->end + 1, tokens->no_times + 1);
}

/* A time's chance is spread over its neighbours, so all times together stand against each word. */
static bool is_time_due(size_t first_time, token_scores scores)
{
    float best_word = -INFINITY;
    for (size_t id = 0; id < first_time; id++) {
        best_word = scores.values[id] > best_word ? scores.values[id] : best_word;
    }

    double odds = 0;
    for (size_t id = first_time; id < scores.count; id++) {
        odds += exp((double)scores.values[id] - (double)best_word);
    }
    return odds > 1;
}

void rn_whisper_keep_timed(const whisper_tokens *tokens, rn_token_list said, token_scores scores)
{
    int64_t first_time = tokens->no_times + 1;
    if (said.count == 0) {
        rule_out(scores, 0, first_time);
        rule_out(scores, first_time + LATEST_FIRST_TIME + 1, INT64_MAX);
        return;
    }

    size_t latest = said.count - 1;
    while (latest > 0 && !whisper_is_time(tokens, said.ids[latest])) {
        latest--;
    }

    if (latest + 1 < said.count) {
        /* Inside a phrase, which must end later than it began. */
        rule_out(scores, first_time, said.ids[latest] + 1);
    } else if (latest == 0 || whisper_is_time(tokens, said.ids[latest - 1])) {
        /* A phrase has begun, and needs words. */
        rule_out(scores, first_time, INT64_MAX);
    } else {
        /* A phrase has ended, and the next may begin at once. */
        rule_out(scores, 0, tokens->end);
        rule_out(scores, first_time, said.ids[latest]);
    }

    if (is_time_due((size_t)first_time, scores)) {
        rule_out(scores, 0, first_time);
    }
}
