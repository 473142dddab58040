/*
 * Reads the section "decoder". Its steps take a token at a time, until one of them fuses all tokens
 * into one. That one then comes in parts, so that text need not wait for the end.
 */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"

typedef struct {
    rn_string character;
    size_t leading; /* at most so many are removed */
    size_t trailing;
} token_stripping;

typedef struct {
    rn_string prefix; /* NULL bytes if no token continues a word */
} word_joining;

static replacement literal_replacement(rn_string old, rn_string content)
{
    return (replacement){{.literal = old}, content};
}

/* Before a step that needs whole tokens, the parts of a fused one are put together. */
static step_list *with_whole_tokens(file_reader *reader, step_list *list)
{
    if (list->is_fused) {
        rn_steps_add(reader, list, (text_step){rn_collect_text, rn_pass_written, NULL}, 0);
        list->is_fused = false;
    }
    return list;
}

/* Holds back only an end of the text that may turn out to start a match. */
static rn_status replace_in_part(step_state *state, text_view part)
{
    const replacement *settings = state->step.settings;
    rn_string old = settings->pattern.literal;

    for (size_t end = 0; end < part.length;) {
        size_t start = end;
        end += character_size(part.bytes[start]);
        STATUS_TRY(rn_collect_text(state, slice_of(part, start, end)));

        text_view held = rn_traced_view(&state->text);
        size_t plain = 0;
        while (!has_prefix(old, string_of_view(slice_of(held, plain, held.length)))) {
            plain += character_size(held.bytes[plain]);
        }
        STATUS_TRY(rn_pass_start(state, plain));

        if (state->text.length == old.length) {
            state->text.length = 0;
            rn_traced_copy(&state->text, view_of_string(settings->content));
            STATUS_TRY(rn_pass_written(state));
        }
    }
    return RN_OK;
}

static void add_replacement(file_reader *reader, step_list *list, replacement settings)
{
    if (list->is_fused && settings.pattern.literal.length > 0) {
        text_step step = {replace_in_part, rn_pass_written, &settings};
        rn_steps_add(reader, list, step, sizeof settings);
    } else {
        rn_add_replacement(reader, with_whole_tokens(reader, list), settings);
    }
}

static void read_replace(file_reader *reader, const cJSON *part, void *list)
{
    add_replacement(reader, list, rn_read_replacement(reader, part));
}

/* Takes away the spaces that English does not have before punctuation and in contractions. */
static void add_cleanup(file_reader *reader, step_list *list)
{
    static const char *const changes[][2] = {
        {" .", "."},   {" ?", "?"},     {" !", "!"},     {" ,", ","},
        {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},   {" do not", " don't"},
        {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
    };
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        rn_string old = {changes[i][0], strlen(changes[i][0])};
        rn_string content = {changes[i][1], strlen(changes[i][1])};
        add_replacement(reader, list, literal_replacement(old, content));
    }
}

static rn_status join_words(step_state *state, text_view token)
{
    rn_string prefix = ((const word_joining *)state->step.settings)->prefix;
    if (state->count++ == 0) {
        return pass_on(state, token);
    }
    if (prefix.bytes && has_prefix(string_of_view(token), prefix)) {
        return pass_on(state, slice_of(token, prefix.length, token.length));
    }

    rn_traced_copy(&state->text, view_of_string(LITERAL(" ")));
    rn_traced_copy(&state->text, token);
    return rn_pass_written(state);
}

static void read_word_piece(file_reader *reader, const cJSON *part, void *list)
{
    word_joining settings = {rn_field_string(reader, part, "prefix", "##")};
    ADD_STEP(reader, with_whole_tokens(reader, list), join_words, settings);
    if (rn_field_flag(reader, part, "cleanup", true)) {
        add_cleanup(reader, list);
    }
}

static rn_status restore_spaces(step_state *state, text_view token)
{
    const metaspace *settings = state->step.settings;
    bool drops_marks = state->count++ == 0 && settings->is_prepended;

    replacement marks =
        literal_replacement(settings->mark, drops_marks ? LITERAL("") : LITERAL(" "));
    return rn_pass_replaced(state, token, &marks);
}

static void read_metaspace(file_reader *reader, const cJSON *part, void *list)
{
    metaspace settings = rn_read_metaspace(reader, part);
    ADD_STEP(reader, with_whole_tokens(reader, list), restore_spaces, settings);
}

/* The token that is held back is in `scratch`, and `count` is one more than its length. */
static text_view held_token(const step_state *state)
{
    return (text_view){state->scratch.data, state->count - 1, NULL};
}

static rn_status hold_token(step_state *state, text_view token)
{
    char *held = rn_block_reserve(&state->scratch, token.length, 1);
    if (!held) {
        return STATUS_FAIL_MEMORY();
    }
    memcpy(held, token.bytes, token.length);
    state->count = token.length + 1;
    return RN_OK;
}

static rn_status pass_held_word(step_state *state, rn_string word_end)
{
    const rn_string *suffix = state->step.settings;
    replacement ends = literal_replacement(*suffix, word_end);
    return state->count > 0 ? rn_pass_replaced(state, held_token(state), &ends) : RN_OK;
}

/* A suffix becomes a space except in the last token, so each token waits for the next. */
static rn_status end_words(step_state *state, text_view token)
{
    STATUS_TRY(pass_held_word(state, LITERAL(" ")));
    return hold_token(state, token);
}

static rn_status end_last_word(step_state *state)
{
    return pass_held_word(state, LITERAL(""));
}

static void read_bpe(file_reader *reader, const cJSON *part, void *list)
{
    rn_string suffix = rn_field_string(reader, part, "suffix", "</w>");
    text_step step = {end_words, end_last_word, &suffix};
    rn_steps_add(reader, with_whole_tokens(reader, list), step, sizeof suffix);
}

static rn_status drop_repeats(step_state *state, text_view token)
{
    if (state->count > 0 &&
        is_same_string(string_of_view(held_token(state)), string_of_view(token))) {
        return RN_OK;
    }
    STATUS_TRY(hold_token(state, token));
    return pass_on(state, token);
}

static rn_status drop_empty(step_state *state, text_view token)
{
    return token.length > 0 ? pass_on(state, token) : RN_OK;
}

static void read_ctc(file_reader *reader, const cJSON *part, void *list)
{
    rn_string blank = rn_field_string(reader, part, "pad_token", "<pad>");
    rn_string delimiter = rn_field_string(reader, part, "word_delimiter_token", "|");

    rn_steps_add(reader, with_whole_tokens(reader, list), (text_step){.take = drop_repeats}, 0);
    add_replacement(reader, list, literal_replacement(blank, LITERAL("")));
    if (rn_field_flag(reader, part, "cleanup", true)) {
        add_cleanup(reader, list);
        add_replacement(reader, list, literal_replacement(delimiter, LITERAL(" ")));
    }
    rn_steps_add(reader, list, (text_step){.take = drop_empty}, 0);
}

/* `*count` is how many have been removed from this token, or SIZE_MAX once its start is past. */
static text_view strip_start(const token_stripping *settings, text_view text, size_t *count)
{
    while (*count < settings->leading && has_prefix(string_of_view(text), settings->character)) {
        text = slice_of(text, settings->character.length, text.length);
        ++*count;
    }
    *count = text.length > 0 ? SIZE_MAX : *count;
    return text;
}

static rn_status strip_part(step_state *state, text_view part)
{
    return pass_on(state, strip_start(state->step.settings, part, &state->count));
}

static rn_status strip_token(step_state *state, text_view token)
{
    const token_stripping *settings = state->step.settings;
    size_t count = 0;
    token = strip_start(settings, token, &count);

    size_t size = settings->character.length;
    for (size_t i = 0; i < settings->trailing && token.length >= size; i++) {
        if (memcmp(token.bytes + token.length - size, settings->character.bytes, size) != 0) {
            break;
        }
        token.length -= size;
    }
    return pass_on(state, token);
}

static void read_strip(file_reader *reader, const cJSON *part, void *target)
{
    step_list *list = target;
    token_stripping settings = {
        .character = rn_field_character(reader, part, "content"),
        .leading = rn_field_count(reader, part, "start", 0),
        .trailing = rn_field_count(reader, part, "stop", 0),
    };

    if (list->is_fused && settings.trailing == 0) {
        ADD_STEP(reader, list, strip_part, settings);
    } else {
        ADD_STEP(reader, with_whole_tokens(reader, list), strip_token, settings);
    }
}

static void read_fuse(file_reader *reader, const cJSON *part, void *list)
{
    (void)reader;
    (void)part;
    ((step_list *)list)->is_fused = true;
}

static void read_byte_level(file_reader *reader, const cJSON *part, void *list)
{
    rn_add_byte_level_decoder(reader, with_whole_tokens(reader, list));
    read_fuse(reader, part, list);
}

static void read_byte_fallback(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    rn_add_byte_fallback_decoder(reader, with_whole_tokens(reader, list));
}

void rn_read_decoder(file_reader *reader, const cJSON *section, step_list *list)
{
    static const part_reader types[] = {
        {"BPEDecoder", read_bpe},
        {"ByteFallback", read_byte_fallback},
        {"ByteLevel", read_byte_level},
        {"CTC", read_ctc},
        {"Fuse", read_fuse},
        {"Metaspace", read_metaspace},
        {"Replace", read_replace},
        {"Strip", read_strip},
        {"WordPiece", read_word_piece},
        {0},
    };

    list->keeps_empty = true;
    if (section) {
        rn_read_part(reader, section, "decoders", types, list);
    } else {
        word_joining with_spaces = {0};
        ADD_STEP(reader, list, join_words, with_spaces);
    }
    rn_steps_add(reader, list, (text_step){.take = rn_collect_text}, 0);
}
