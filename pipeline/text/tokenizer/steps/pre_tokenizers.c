/* Reads the section "pre_tokenizer". */
#include "pipeline/text/tokenizer/steps/steps.h"

#include "loaders/base/try.h"

/* How GPT-2 finds words. Files do not spell it out. */
#define BYTE_LEVEL_WORDS \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

enum {
    DEFAULT_FIXED_LENGTH = 5
};

static split_behavior read_behavior(file_reader *reader, const cJSON *part)
{
    static const char *const names[] = {
        [SPLIT_ISOLATED] = "Isolated",
        [SPLIT_REMOVED] = "Removed",
        [SPLIT_MERGED_WITH_PREVIOUS] = "MergedWithPrevious",
        [SPLIT_MERGED_WITH_NEXT] = "MergedWithNext",
        [SPLIT_CONTIGUOUS] = "Contiguous",
        NULL,
    };
    return (split_behavior)rn_field_choice(reader, part, "behavior", names);
}

static void split_at_class(file_reader *reader, step_list *list, character_class *is_member,
                           split_behavior behavior)
{
    rn_add_splitting(reader, list,
                     (splitting){.pattern.is_member = is_member, .behavior = behavior});
}

static void split_at_string(file_reader *reader, step_list *list, rn_string literal,
                            split_behavior behavior)
{
    rn_add_splitting(reader, list, (splitting){.pattern.literal = literal, .behavior = behavior});
}

static void read_whitespace_split(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    split_at_class(reader, list, rn_is_white_space, SPLIT_REMOVED);
}

static void read_whitespace(file_reader *reader, const cJSON *part, void *list)
{
    read_whitespace_split(reader, part, list);
    split_at_class(reader, list, rn_is_word_character, SPLIT_CONTIGUOUS);
}

static void read_bert(file_reader *reader, const cJSON *part, void *list)
{
    read_whitespace_split(reader, part, list);
    split_at_class(reader, list, rn_is_punctuation, SPLIT_ISOLATED);
}

static void read_punctuation(file_reader *reader, const cJSON *part, void *list)
{
    split_at_class(reader, list, rn_is_punctuation, read_behavior(reader, part));
}

static void read_digits(file_reader *reader, const cJSON *part, void *list)
{
    bool is_each_alone = rn_field_flag(reader, part, "individual_digits", false);
    split_at_class(reader, list, rn_is_numeric, is_each_alone ? SPLIT_ISOLATED : SPLIT_CONTIGUOUS);
}

static void read_delimiter(file_reader *reader, const cJSON *part, void *list)
{
    split_at_string(reader, list, rn_field_character(reader, part, "delimiter"), SPLIT_REMOVED);
}

static void read_split(file_reader *reader, const cJSON *part, void *list)
{
    splitting settings = {
        .pattern = rn_read_text_pattern(reader, part),
        .behavior = read_behavior(reader, part),
        .is_inverted = rn_field_flag(reader, part, "invert", false),
    };
    rn_add_splitting(reader, list, settings);
}

static void read_byte_level(file_reader *reader, const cJSON *part, void *list)
{
    if (rn_field_flag(reader, part, "add_prefix_space", true)) {
        rn_add_prefix(reader, list, LITERAL(" "), PREPEND_IF_MISSING);
    }
    if (rn_field_flag(reader, part, "use_regex", true)) {
        text_pattern words = rn_compile_text_pattern(reader, LITERAL(BYTE_LEVEL_WORDS));
        rn_add_splitting(reader, list, (splitting){.pattern = words, .behavior = SPLIT_ISOLATED});
    }
    rn_add_byte_spelling(reader, list);
}

metaspace rn_read_metaspace(file_reader *reader, const cJSON *part)
{
    enum {
        ALWAYS,
        FIRST,
        NEVER
    };
    static const char *const schemes[] = {"always", "first", "never", NULL};
    size_t scheme = rn_field_choice(reader, part, "prepend_scheme", schemes);

    return (metaspace){
        .mark = rn_field_character(reader, part, "replacement"),
        .is_prepended = rn_field_flag(reader, part, "add_prefix_space", true) && scheme != NEVER,
        .rule = scheme == FIRST ? PREPEND_IF_MISSING_AT_START : PREPEND_IF_MISSING,
    };
}

static void read_metaspace(file_reader *reader, const cJSON *part, void *list)
{
    metaspace settings = rn_read_metaspace(reader, part);

    rn_add_replacement(reader, list, (replacement){{.literal = LITERAL(" ")}, settings.mark});
    if (settings.is_prepended) {
        rn_add_prefix(reader, list, settings.mark, settings.rule);
    }
    if (rn_field_flag(reader, part, "split", true)) {
        split_at_string(reader, list, settings.mark, SPLIT_MERGED_WITH_NEXT);
    }
}

static rn_status split_evenly(step_state *state, text_view text)
{
    const size_t *length = state->step.settings;
    for (size_t end = 0; end < text.length;) {
        size_t start = end;
        for (size_t i = 0; i < *length && end < text.length; i++) {
            end += character_size(text.bytes[end]);
        }
        STATUS_TRY(pass_on(state, slice_of(text, start, end)));
    }
    return RN_OK;
}

static void read_fixed_length(file_reader *reader, const cJSON *part, void *list)
{
    size_t length = rn_field_count(reader, part, "length", DEFAULT_FIXED_LENGTH);
    if (length == 0) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "\"length\" must be at least 1");
    }
    ADD_STEP(reader, list, split_evenly, length);
}

void rn_read_pre_tokenizer(file_reader *reader, const cJSON *section, step_list *list)
{
    static const part_reader types[] = {
        {"BertPreTokenizer", read_bert},
        {"ByteLevel", read_byte_level},
        {"CharDelimiterSplit", read_delimiter},
        {"Digits", read_digits},
        {"FixedLength", read_fixed_length},
        {"Metaspace", read_metaspace},
        {"Punctuation", read_punctuation},
        {"Split", read_split},
        {"Whitespace", read_whitespace},
        {"WhitespaceSplit", read_whitespace_split},
        {0},
    };
    rn_read_part(reader, section, "pretokenizers", types, list);
}
