/* Unigram, which finds the tokens whose scores have the largest sum, by Viterbi's algorithm. */
#include "pipeline/text/tokenizer/models/models.h"

#include <math.h>

/* An unknown character scores so much less than the worst token. */
#define UNKNOWN_PENALTY 10.0

/* A double takes up to 17 digits to spell, and holds any 15 of them exactly. */
#define MIN_INEXACT_DIGITS 1e14
#define MAX_DIGITS 1e17

enum {
    MAX_EXACT_POWER = 22 /* of ten, in a double */
};

typedef struct {
    const token_vocabulary *vocabulary;
    const double *scores;
    int32_t unknown;
    double unknown_score;
    bool falls_back_to_bytes;
} unigram_model;

/* The best tokens for a word up to some byte: their score, and the last of them. */
typedef struct {
    double score;
    int32_t id;
    uint32_t length; /* 0 while none end here */
} best_path;

/* Of paths with the same score, the one that was offered first stays. */
static bool offer(best_path *from, int32_t id, size_t length, double score)
{
    best_path path = {from->score + score, id, (uint32_t)length};
    bool is_better = from[length].length == 0 || path.score > from[length].score;
    if (is_better) {
        from[length] = path;
    }
    return is_better;
}

/* Extends the best path to the start of `rest` by each token that `rest` starts with. */
static rn_status extend(const unigram_model *model, best_path *from, text_view rest)
{
    const token_trie *trie = &model->vocabulary->trie;
    size_t first_size = character_size(*rest.bytes);
    bool is_known = false;

    int32_t node = TRIE_ROOT;
    for (size_t i = 0; i < rest.length && (node = trie_child(trie, node, rest.bytes[i])) != NO_NODE;
         i++) {
        int32_t id = trie->nodes[node].value;
        if (id != NO_TOKEN) {
            offer(from, id, i + 1, model->scores[id]);
            is_known |= i + 1 == first_size;
        }
    }

    bool takes_unknown = !is_known && offer(from, model->unknown, first_size, model->unknown_score);
    return takes_unknown && model->unknown == NO_TOKEN ? refuse_unknown() : RN_OK;
}

/* Moves each token of the best path from the byte where it ends to the one where it starts. */
static void reverse_path(best_path *paths, size_t end)
{
    best_path token = paths[end];
    while (end > 0) {
        end -= token.length;
        best_path before = paths[end];
        paths[end] = token;
        token = before;
    }
}

static rn_status add_unknown(step_state *state, text_view text)
{
    const unigram_model *model = state->step.settings;
    const token_vocabulary *vocabulary = model->vocabulary;
    rn_string spelling = string_of_view(text);

    int32_t id = id_of_token(vocabulary, spelling);
    if (id != NO_TOKEN || !model->falls_back_to_bytes ||
        !rn_vocabulary_has_bytes(vocabulary, spelling)) {
        return rn_chain_add_token(state->chain, id != NO_TOKEN ? id : model->unknown, text,
                                  spelling);
    }

    for (size_t i = 0; i < text.length; i++) {
        id = vocabulary->byte_ids[(unsigned char)text.bytes[i]];
        STATUS_TRY(add_model_token(state, vocabulary, id, text));
    }
    return RN_OK;
}

static rn_status add_path(step_state *state, text_view word, const best_path *paths)
{
    const unigram_model *model = state->step.settings;
    for (size_t start = 0; start < word.length;) {
        int32_t id = paths[start].id;
        size_t end = start + paths[start].length;

        /* Unknown characters in a row are one token. */
        while (id == model->unknown && end < word.length && paths[end].id == id) {
            end += paths[end].length;
        }

        text_view text = slice_of(word, start, end);
        STATUS_TRY(id == model->unknown ? add_unknown(state, text)
                                        : add_model_token(state, model->vocabulary, id, text));
        start = end;
    }
    return RN_OK;
}

static rn_status encode_word(step_state *state, text_view word)
{
    best_path *paths = rn_block_reserve(&state->scratch, word.length + 1, sizeof *paths);
    if (!paths) {
        return STATUS_FAIL_MEMORY();
    }
    memset(paths, 0, (word.length + 1) * sizeof *paths);

    for (size_t start = 0; start < word.length; start += character_size(word.bytes[start])) {
        STATUS_TRY(extend(state->step.settings, paths + start, slice_of(word, start, word.length)));
    }
    reverse_path(paths, word.length);
    return add_path(state, word, paths);
}

/*
 * Hugging Face reads a number by rounding its digits to a double and dividing by a power of ten,
 * which can be off in the last bit. That bit decides between paths such as "g", "gg" and "gg", "g".
 * So this finds the fewest digits that spell the score, as files have them, and does the same.
 */
static double round_as_hugging_face(double score)
{
    double size = fabs(score);
    double reach = (nextafter(size, INFINITY) - size) / 2;

    double power = 1;
    for (int places = 0; places <= MAX_EXACT_POWER && size * power < MAX_DIGITS; places++) {
        double scaled = size * power;
        if (scaled >= MIN_INEXACT_DIGITS) {
            double whole = rint(scaled);
            double rest = scaled - whole + fma(size, power, -scaled);
            if (fabs(rest - rint(rest)) < reach * power) {
                return copysign((whole + rint(rest)) / power, score);
            }
        }
        power *= 10;
    }
    return score;
}

static void read_scores(file_reader *reader, const cJSON *tokens, unigram_model *model)
{
    double *scores = rn_reader_allocate(reader, model->vocabulary->token_count, sizeof *scores);
    if (!scores) {
        return;
    }

    double lowest = INFINITY;
    size_t id = 0;
    for (const cJSON *item = tokens->child; item; item = item->next, id++) {
        scores[id] = round_as_hugging_face(cJSON_GetNumberValue(cJSON_GetArrayItem(item, 1)));
        if (!isfinite(scores[id])) {
            rn_reader_fail(reader, RN_INVALID_MODEL, "token %zu of \"vocab\" has no score", id);
        }
        lowest = fmin(lowest, scores[id]);
    }

    model->scores = scores;
    model->unknown_score = lowest - UNKNOWN_PENALTY;
}

void rn_add_unigram(file_reader *reader, const cJSON *section, const token_vocabulary *vocabulary,
                    step_list *list)
{
    const cJSON *unknown = rn_json_member(section, "unk_id");
    unigram_model model = {
        .vocabulary = vocabulary,
        .unknown = unknown ? rn_read_token_id(reader, unknown) : NO_TOKEN,
        .falls_back_to_bytes = rn_field_flag(reader, section, "byte_fallback", false),
    };
    if (unknown && (size_t)model.unknown >= vocabulary->id_count) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "\"unk_id\" is past the end of \"vocab\"");
    }

    read_scores(reader, rn_json_member(section, "vocab"), &model);
    ADD_STEP(reader, list, encode_word, model);
}
