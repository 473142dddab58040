/* Reads the section "normalizer". */
#include "pipeline/text/tokenizer/steps/steps.h"
#include "pipeline/text/tokenizer/unicode_versions.h"

enum {
    CAPITAL_I_WITH_DOT = 0x130,
    COMBINING_DOT_ABOVE = 0x307,
};

typedef struct {
    bool strips_left;
    bool strips_right;
} stripping;

/* Each character by itself, so a sigma at the end of a word gets no final form. */
static size_t lower_case(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    if (character < ASCII_END) {
        return write_character(rn_ascii_lower((char)character), mapped);
    }

    size_t length = write_character(rn_lower_case_of(character), mapped);
    if (character == CAPITAL_I_WITH_DOT) {
        length += write_character(COMBINING_DOT_ABOVE, mapped + length);
    }
    return length;
}

static size_t drop_marks(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    return rn_is_mark(character) ? 0 : write_character(character, mapped);
}

static size_t drop_nonspacing_marks(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    return rn_is_nonspacing_mark(character) ? 0 : write_character(character, mapped);
}

static size_t clean_for_bert(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    bool is_layout = character == '\t' || character == '\n' || character == '\r';
    if (!is_layout && (character == REPLACEMENT_CHARACTER || rn_is_control(character))) {
        return 0;
    }
    return write_character(rn_is_white_space(character) ? ' ' : character, mapped);
}

static size_t space_out_ideographs(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    static const character_range ideographs[] = {
        {0x3400, 0x4dbf},   {0x4e00, 0x9fff},   {0xf900, 0xfaff},   {0x20000, 0x2a6df},
        {0x2a700, 0x2b81f}, {0x2b920, 0x2ceaf}, {0x2f800, 0x2fa1f},
    };
    if (!IS_IN_RANGES(character, ideographs)) {
        return write_character(character, mapped);
    }

    size_t length = write_character(' ', mapped);
    length += write_character(character, mapped + length);
    return length + write_character(' ', mapped + length);
}

static size_t clean_for_nmt(int32_t character, char mapped[MAX_MAPPED_BYTES])
{
    static const character_range dropped[] = {
        {0x01, 0x08}, {0x0b, 0x0b}, {0x0e, 0x1f}, {0x7f, 0x7f}, {0x8f, 0x8f}, {0x9f, 0x9f},
    };
    static const character_range spaces[] = {
        {0x09, 0x0d},     {0x1680, 0x1680}, {0x200b, 0x200f}, {0x2028, 0x2029},
        {0x2581, 0x2581}, {0xfeff, 0xfeff}, {0xfffd, 0xfffd},
    };
    if (IS_IN_RANGES(character, dropped)) {
        return 0;
    }
    return write_character(IS_IN_RANGES(character, spaces) ? ' ' : character, mapped);
}

static rn_status strip(step_state *state, text_view text)
{
    const stripping *settings = state->step.settings;
    if (settings->strips_right) {
        text.length = rn_skip_backward(string_of_view(text), rn_is_white_space);
    }

    size_t start =
        settings->strips_left ? rn_skip_forward(string_of_view(text), 0, rn_is_white_space) : 0;
    return pass_on(state, slice_of(text, start, text.length));
}

static void read_bert(file_reader *reader, const cJSON *part, void *list)
{
    bool is_lowered = rn_field_flag(reader, part, "lowercase", true);

    if (rn_field_flag(reader, part, "clean_text", true)) {
        rn_add_character_map(reader, list, clean_for_bert);
    }
    if (rn_field_flag(reader, part, "handle_chinese_chars", true)) {
        rn_add_character_map(reader, list, space_out_ideographs);
    }
    if (rn_field_flag(reader, part, "strip_accents", is_lowered)) {
        rn_add_normal_form(reader, list, (normal_form){.is_composed = false});
        rn_add_character_map(reader, list, drop_nonspacing_marks);
    }
    if (is_lowered) {
        rn_add_character_map(reader, list, lower_case);
    }
}

static void read_normal_form(file_reader *reader, const cJSON *part, void *list)
{
    const char *type = rn_json_text(part, "type");
    normal_form form = {.is_composed = strchr(type, 'C'), .is_compatible = strchr(type, 'K')};
    rn_add_normal_form(reader, list, form);
}

static void read_lowercase(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    rn_add_character_map(reader, list, lower_case);
}

static void read_strip_accents(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    rn_add_character_map(reader, list, drop_marks);
}

static void read_nmt(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    rn_add_character_map(reader, list, clean_for_nmt);
}

static void read_byte_level(file_reader *reader, const cJSON *part, void *list)
{
    (void)part;
    rn_add_byte_spelling(reader, list);
}

static void read_strip(file_reader *reader, const cJSON *part, void *list)
{
    stripping settings = {
        .strips_left = rn_field_flag(reader, part, "strip_left", true),
        .strips_right = rn_field_flag(reader, part, "strip_right", true),
    };
    ADD_STEP(reader, list, strip, settings);
}

static void read_prepend(file_reader *reader, const cJSON *part, void *list)
{
    rn_add_prefix(reader, list, rn_field_string(reader, part, "prepend", NULL), PREPEND_ALWAYS);
}

static void read_replace(file_reader *reader, const cJSON *part, void *list)
{
    rn_add_replacement(reader, list, rn_read_replacement(reader, part));
}

static void read_precompiled(file_reader *reader, const cJSON *part, void *list)
{
    const char *encoded = rn_json_text(part, "precompiled_charsmap");
    rn_add_precompiled_map(reader, list, encoded ? encoded : "");
}

void rn_read_normalizer(file_reader *reader, const cJSON *section, step_list *list)
{
    static const part_reader types[] = {
        {"BertNormalizer", read_bert},
        {"ByteLevel", read_byte_level},
        {"Lowercase", read_lowercase},
        {"NFC", read_normal_form},
        {"NFD", read_normal_form},
        {"NFKC", read_normal_form},
        {"NFKD", read_normal_form},
        {"Nmt", read_nmt},
        {"Precompiled", read_precompiled},
        {"Prepend", read_prepend},
        {"Replace", read_replace},
        {"Strip", read_strip},
        {"StripAccents", read_strip_accents},
        {0},
    };
    rn_read_part(reader, section, "normalizers", types, list);
}
