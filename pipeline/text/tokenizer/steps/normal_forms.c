/*
 * Unicode's four normal forms. utf8proc has the tables, but its own normalizer keeps no origins,
 * and sorts marks in quadratic time.
 */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"
#include "pipeline/text/tokenizer/unicode_versions.h"

#include <stdlib.h>

enum {
    MAX_DECOMPOSED = 18 /* U+FDFA */
};

typedef struct {
    int32_t value;
    uint32_t place; /* keeps the sort stable */
    uint8_t combining_class;
    uint8_t consumed; /* how many characters of the source it stands for */
} decomposed_character;

typedef struct {
    decomposed_character *items;
    size_t count;
} character_list;

static bool is_too_new(int32_t character)
{
    return rn_is_newer_than(UNICODE_FOR_NORMAL_FORMS, character);
}

static size_t decompose_one(int32_t character, normal_form form, int32_t parts[MAX_DECOMPOSED])
{
    utf8proc_option_t options = UTF8PROC_DECOMPOSE | (form.is_compatible ? UTF8PROC_COMPAT : 0);
    utf8proc_ssize_t count =
        utf8proc_decompose_char(character, parts, MAX_DECOMPOSED, options, NULL);
    if (parts[0] != character && is_too_new(character)) {
        parts[0] = character;
        return 1;
    }
    return (size_t)count;
}

static uint8_t combining_class_of(int32_t character)
{
    uint8_t combining_class = (uint8_t)utf8proc_get_property(character)->combining_class;
    return combining_class != 0 && is_too_new(character) ? 0 : combining_class;
}

static rn_status decompose(step_state *state, text_view text, character_list *list)
{
    const normal_form *form = state->step.settings;
    for (size_t position = 0; position < text.length;) {
        int32_t parts[MAX_DECOMPOSED];
        size_t count = decompose_one(next_character(text.bytes, &position), *form, parts);

        list->items = rn_block_reserve(&state->scratch, list->count + count, sizeof *list->items);
        if (!list->items) {
            return STATUS_FAIL_MEMORY();
        }
        for (size_t i = 0; i < count; i++, list->count++) {
            list->items[list->count] = (decomposed_character){
                parts[i], (uint32_t)list->count, combining_class_of(parts[i]), .consumed = i == 0};
        }
    }
    return RN_OK;
}

static int compare_marks(const void *left, const void *right)
{
    const decomposed_character *a = left;
    const decomposed_character *b = right;
    if (a->combining_class != b->combining_class) {
        return a->combining_class - b->combining_class;
    }
    return (a->place > b->place) - (a->place < b->place);
}

static void sort_marks(character_list list)
{
    for (size_t start = 0; start < list.count;) {
        size_t end = start;
        while (end < list.count && list.items[end].combining_class != 0) {
            end++;
        }
        if (end - start > 1) {
            qsort(list.items + start, end - start, sizeof *list.items, compare_marks);
        }
        start = end + 1;
    }
}

/* Makes `*starter` the one character that stands for both, if there is one. */
static bool compose_pair(int32_t *starter, int32_t next)
{
    int32_t pair[] = {*starter, next};
    utf8proc_ssize_t count = utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE);

    /* Some versions of utf8proc swallow U+11A7 after a Hangul syllable. */
    bool is_composed = count == 1 && pair[0] != *starter && !is_too_new(pair[0]);
    *starter = is_composed ? pair[0] : *starter;
    return is_composed;
}

static void compose(character_list *list)
{
    decomposed_character *starter = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++) {
        decomposed_character next = list->items[i];
        const decomposed_character *last = starter ? &list->items[kept - 1] : NULL;
        bool is_reachable =
            last && (last == starter || last->combining_class < next.combining_class);

        if (is_reachable && compose_pair(&starter->value, next.value)) {
            starter->consumed += next.consumed;
        } else {
            starter = next.combining_class == 0 ? &list->items[kept] : starter;
            list->items[kept++] = next;
        }
    }
    list->count = kept;
}

/* As in Hugging Face's tokenizers, origins go by position and do not move with a sorted mark. */
static void write_characters(traced_text *target, text_view source, character_list list)
{
    size_t position = 0;
    for (const decomposed_character *next = list.items; next < list.items + list.count; next++) {
        byte_range origin =
            next->consumed > 0 ? origin_at(source, position) : origin_before(source, position);
        for (size_t i = 0; i < next->consumed; i++) {
            position += character_size(source.bytes[position]);
        }

        char bytes[MAX_CHARACTER_BYTES];
        rn_traced_write(target, (rn_string){bytes, write_character(next->value, bytes)}, origin);
    }
}

static rn_status normalize_stretch(step_state *state, text_view stretch)
{
    const normal_form *form = state->step.settings;
    character_list list = {0};
    STATUS_TRY(decompose(state, stretch, &list));

    sort_marks(list);
    if (form->is_composed) {
        compose(&list);
    }
    write_characters(&state->text, stretch, list);
    return RN_OK;
}

static bool is_ascii(int32_t character)
{
    return character < ASCII_END;
}

static bool is_past_ascii(int32_t character)
{
    return character >= ASCII_END;
}

/* ASCII stays as it is, except that its last character may take the marks that follow. */
static rn_status normalize(step_state *state, text_view text)
{
    for (size_t done = 0; done < text.length;) {
        size_t other = rn_skip_forward(string_of_view(text), done, is_ascii);
        size_t end = rn_skip_forward(string_of_view(text), other, is_past_ascii);
        size_t start = other > done && other < end ? other - 1 : other;

        rn_traced_copy(&state->text, slice_of(text, done, start));
        if (start < end) {
            STATUS_TRY(normalize_stretch(state, slice_of(text, start, end)));
        }
        done = end;
    }
    return rn_pass_written(state);
}

void rn_add_normal_form(file_reader *reader, step_list *list, normal_form form)
{
    ADD_STEP(reader, list, normalize, form);
}
