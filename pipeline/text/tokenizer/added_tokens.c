/* Reads the section "added_tokens", and finds those tokens in a text. */
#include "pipeline/text/tokenizer/added_tokens.h"

#include "loaders/base/try.h"

#include <stdlib.h>

enum {
    MAX_ADDED_TOKENS = 1 << 18
};

typedef struct {
    const added_token *tokens;
    token_trie trie; /* to places in `tokens` */
} token_picking;

/* How far a text has been searched. */
typedef struct {
    step_state *state;
    text_view text;
    size_t done;       /* what lies before this has been passed on or picked */
    size_t spaces_end; /* of the latest spaces that a token took on its right */
} picking_run;

static added_token read_token(file_reader *reader, const cJSON *item)
{
    added_token token = {
        .id = NO_TOKEN,
        .content = rn_field_string(reader, item, "content", NULL),
        .is_special = rn_field_flag(reader, item, "special", false),
        .is_single_word = rn_field_flag(reader, item, "single_word", false),
        .takes_left_spaces = rn_field_flag(reader, item, "lstrip", false),
        .takes_right_spaces = rn_field_flag(reader, item, "rstrip", false),
    };
    token.is_normalized = rn_field_flag(reader, item, "normalized", !token.is_special);
    token.sought = token.content;
    return token;
}

static void read_tokens(file_reader *reader, const cJSON *section, added_vocabulary *added)
{
    size_t count = (size_t)cJSON_GetArraySize(section);
    added->tokens = rn_reader_allocate(reader, count, sizeof *added->tokens);
    trie_entry *entries = rn_reader_borrow(reader, count, sizeof *entries);
    if (!entries) {
        return;
    }

    for (const cJSON *item = section ? section->child : NULL; item; item = item->next) {
        added_token token = read_token(reader, item);
        if (token.content.length > 0) {
            entries[added->count] = (trie_entry){token.content, (int32_t)added->count};
            added->tokens[added->count++] = token;
        }
    }
    added->by_content = rn_trie_build(reader, entries, added->count);
    free(entries);
}

/*
 * Hugging Face's tokenizers ignore the ids in the file. A token has the model's id, or else the
 * next after the model's tokens. One that is listed twice has its first place and its last flags.
 */
static void assign_ids(file_reader *reader, const token_vocabulary *vocabulary,
                       added_vocabulary *added)
{
    size_t next_id = vocabulary->token_count;
    for (const added_token *token = added->tokens; token < added->tokens + added->count; token++) {
        added_token *last =
            &added->tokens[rn_trie_find(&added->by_content, TRIE_ROOT, token->content)];
        if (last->id == NO_TOKEN) {
            int32_t known = id_of_token(vocabulary, token->content);
            last->id = known != NO_TOKEN ? known : (int32_t)next_id++;
        }
        last->is_special |= token->is_special;
    }

    added->id_count = next_id > vocabulary->id_count ? next_id : vocabulary->id_count;
    added->by_id = rn_reader_allocate(reader, added->id_count, sizeof *added->by_id);
    for (size_t i = 0; added->by_id && i < added->count; i++) {
        if (added->tokens[i].id != NO_TOKEN) {
            added->by_id[added->tokens[i].id] = &added->tokens[i];
        }
    }
}

static void normalize_token(file_reader *reader, step_chain *chain, added_token *token)
{
    /* The chain is not reset, so that its limits hold for all tokens together. */
    collected_text(chain)->length = 0;
    if (!rn_reader_check(reader, rn_chain_feed(chain, view_of_string(token->content)))) {
        return;
    }

    text_view normal = rn_traced_view(collected_text(chain));
    if (normal.length > MAX_TOKEN_BYTES) {
        rn_reader_fail(reader, RN_LIMIT, "a normalized token is past the limit of %d bytes",
                       MAX_TOKEN_BYTES);
    }

    char *copy = rn_reader_allocate(reader, normal.length, 1);
    if (copy) {
        token->sought = (rn_string){memcpy(copy, normal.bytes, normal.length), normal.length};
    }
}

static void normalize_tokens(file_reader *reader, step_list normalizer, added_vocabulary *added)
{
    rn_steps_add(reader, &normalizer, (text_step){.take = rn_collect_text}, 0);
    if (reader->status != RN_OK) {
        return;
    }

    step_chain chain;
    rn_reader_check(reader, rn_chain_open(&chain, &normalizer, false));
    for (size_t i = 0; i < added->count && reader->status == RN_OK; i++) {
        if (added->tokens[i].is_normalized) {
            normalize_token(reader, &chain, &added->tokens[i]);
        }
    }
    rn_chain_free(&chain);
}

void rn_read_added_tokens(file_reader *reader, const cJSON *section,
                          const token_vocabulary *vocabulary, const step_list *normalizer,
                          added_vocabulary *added)
{
    if (section && !cJSON_IsArray(section)) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "it must be a list");
    } else if (cJSON_GetArraySize(section) > MAX_ADDED_TOKENS) {
        rn_reader_fail(reader, RN_LIMIT, "it is past the limit of %d tokens", MAX_ADDED_TOKENS);
    }

    read_tokens(reader, section, added);
    if (reader->status == RN_OK) {
        assign_ids(reader, vocabulary, added);
        normalize_tokens(reader, *normalizer, added);
    }
}

static bool touches_word(text_view text, size_t start, size_t end)
{
    return (start > 0 && rn_is_word_character(previous_character(text.bytes, &start))) ||
           (end < text.length && rn_is_word_character(character_at(text.bytes, end)));
}

/* Passes on the text before a token, and adds the token with the spaces that it takes. */
static rn_status pick(picking_run *run, const added_token *token, size_t start, size_t end)
{
    text_view text = run->text;
    if (token->takes_left_spaces) {
        text_view before = slice_of(text, run->done, start > run->done ? start : run->done);
        start = run->done + rn_skip_backward(string_of_view(before), rn_is_white_space);
    }
    if (token->takes_right_spaces) {
        size_t from = end > run->spaces_end ? end : run->spaces_end;
        end = run->spaces_end = rn_skip_forward(string_of_view(text), from, rn_is_white_space);
    }

    if (start > run->done) {
        STATUS_TRY(pass_on(run->state, slice_of(text, run->done, start)));
    }
    run->done = end;

    /* A token of spaces may lie among those that the token before it took. */
    if (start >= end) {
        return RN_OK;
    }
    text_view source = slice_of(text, start, end);
    return rn_chain_add_token(run->state->chain, token->id, source, string_of_view(source));
}

/* Of the tokens that start first, the longest counts. */
static rn_status pick_tokens(step_state *state, text_view text)
{
    const token_picking *settings = state->step.settings;
    picking_run run = {.state = state, .text = text};

    for (size_t start = 0; start < text.length;) {
        rn_string rest = {text.bytes + start, text.length - start};
        trie_match match = rn_trie_longest(&settings->trie, TRIE_ROOT, rest);
        if (match.length == 0) {
            start += character_size(*rest.bytes);
            continue;
        }

        const added_token *token = &settings->tokens[match.value];
        size_t end = start + match.length;
        if (!token->is_single_word || !touches_word(text, start, end)) {
            STATUS_TRY(pick(&run, token, start, end));
        }
        start = end;
    }
    return pass_on(state, slice_of(text, run.done, text.length));
}

void rn_add_token_picking(file_reader *reader, step_list *list, const added_vocabulary *added,
                          bool is_normalized)
{
    trie_entry *entries = rn_reader_borrow(reader, added->count, sizeof *entries);

    size_t count = 0;
    for (size_t i = 0; entries && i < added->count; i++) {
        const added_token *token = &added->tokens[i];
        if (token->id != NO_TOKEN && token->is_normalized == is_normalized) {
            entries[count++] = (trie_entry){token->sought, (int32_t)i};
        }
    }

    if (count > 0) {
        token_picking settings = {added->tokens, rn_trie_build(reader, entries, count)};
        ADD_STEP(reader, list, pick_tokens, settings);
    }
    free(entries);
}
