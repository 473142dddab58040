/* The steps that change a text: by character, by pattern, or with a prefix. */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"

typedef struct {
    character_map *map;
} mapping;

typedef struct {
    rn_string prefix;
    prepend_rule rule;
} prefixing;

/* Passes on what has been written, and then the rest of `text`, which needs no change. */
static rn_status pass_with_rest(step_state *state, text_view text, size_t rest)
{
    if (rest == 0 && state->text.length == 0 && state->text.status == RN_OK) {
        return pass_on(state, text);
    }
    rn_traced_copy(&state->text, slice_of(text, rest, text.length));
    return rn_pass_written(state);
}

static rn_status map_characters(step_state *state, text_view text)
{
    const mapping *settings = state->step.settings;

    size_t copied = 0;
    for (size_t end = 0; end < text.length;) {
        size_t start = end;
        char bytes[MAX_MAPPED_BYTES];
        rn_string mapped = {bytes, settings->map(next_character(text.bytes, &end), bytes)};

        bool is_same = mapped.length == end - start;
        for (size_t i = 0; is_same && i < mapped.length; i++) {
            is_same = bytes[i] == text.bytes[start + i];
        }
        if (!is_same) {
            rn_traced_copy(&state->text, slice_of(text, copied, start));
            rn_traced_write(&state->text, mapped, origin_at(text, start));
            copied = end;
        }
    }
    return pass_with_rest(state, text, copied);
}

void rn_add_character_map(file_reader *reader, step_list *list, character_map *map)
{
    mapping settings = {map};
    ADD_STEP(reader, list, map_characters, settings);
}

static size_t spell_bytes(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    char bytes[MAX_CHARACTER_BYTES];
    size_t count = write_character(character, bytes);

    size_t length = 0;
    for (size_t i = 0; i < count; i++) {
        length += write_character(rn_character_of_byte((unsigned char)bytes[i]), mapped + length);
    }
    return length;
}

void rn_add_byte_spelling(file_reader *reader, step_list *list)
{
    rn_add_character_map(reader, list, spell_bytes);
}

rn_status rn_pass_replaced(step_state *state, text_view text, const replacement *settings)
{
    size_t copied = 0;
    text_search search = rn_search_start(&settings->pattern, &state->chain->regexes, text);
    while (rn_search_next(&search)) {
        rn_traced_copy(&state->text, slice_of(text, copied, search.start));
        rn_traced_write(&state->text, settings->content, origin_before(text, search.end));
        copied = search.end;
    }

    STATUS_TRY(search.status);
    return pass_with_rest(state, text, copied);
}

static rn_status replace(step_state *state, text_view text)
{
    return rn_pass_replaced(state, text, state->step.settings);
}

replacement rn_read_replacement(file_reader *reader, const cJSON *part)
{
    text_pattern pattern = rn_read_text_pattern(reader, part);
    return (replacement){pattern, rn_field_string(reader, part, "content", NULL)};
}

void rn_add_replacement(file_reader *reader, step_list *list, replacement settings)
{
    ADD_STEP(reader, list, replace, settings);
}

static rn_status prepend(step_state *state, text_view text)
{
    const prefixing *settings = state->step.settings;
    byte_range first = origin_at(text, 0);

    bool is_missing = !has_prefix(string_of_view(text), settings->prefix);
    bool is_in_place = settings->rule != PREPEND_IF_MISSING_AT_START || first.start == 0;
    if (settings->rule == PREPEND_ALWAYS || (is_missing && is_in_place)) {
        rn_traced_write(&state->text, settings->prefix, first);
    }
    return pass_with_rest(state, text, 0);
}

void rn_add_prefix(file_reader *reader, step_list *list, rn_string prefix, prepend_rule rule)
{
    prefixing settings = {prefix, rule};
    ADD_STEP(reader, list, prepend, settings);
    list->needs_origins |= rule == PREPEND_IF_MISSING_AT_START;
}
