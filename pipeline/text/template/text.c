/* Builds, walks and searches strings. */
#include "pipeline/text/template/text.h"

#include "loaders/base/whole_file.h"
#include "runtime/os/numbers.h"

#include <utf8proc.h>

enum {
    MAX_CHARACTER_BYTES = 4,
    STEPS_OF_A_PRINTF = 16,
};

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static utf8proc_ssize_t decode(jinja_text text, size_t offset, int32_t *character)
{
    return utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + offset,
                            (utf8proc_ssize_t)(text.length - offset), character);
}

static void check_length(jinja_job *job, size_t length)
{
    if (length > (size_t)JINJA_MAX_TEXT_MIB << MIB_BITS) {
        rn_jinja_fail(job, RN_LIMIT, "a text is past the limit of %d MiB", JINJA_MAX_TEXT_MIB);
    }
}

jinja_text rn_jinja_checked_text(jinja_job *job, const char *bytes, size_t length)
{
    check_length(job, length);
    rn_jinja_spend_on_bytes(job, length);

    jinja_text text = {bytes, length, NULL};
    for (size_t offset = 0; offset < length;) {
        int32_t character = 0;
        utf8proc_ssize_t size = decode(text, offset, &character);
        if (size <= 0) {
            JINJA_REFUSE(job, "a text for the chat template is not UTF-8, at byte %zu", offset);
        }
        offset += (size_t)size;
    }
    return text;
}

char *rn_jinja_terminated(jinja_job *job, jinja_text text)
{
    return memcpy(rn_jinja_allocate(job, text.length + 1, 1), text.bytes, text.length);
}

void rn_jinja_append(jinja_job *job, jinja_text *text, jinja_text more)
{
    check_length(job, text->length + more.length);
    text->bytes =
        rn_jinja_extend(job, &text->room, text->bytes, text->length, more.bytes, more.length);
    text->length += more.length;
}

void rn_jinja_append_word(jinja_job *job, jinja_text *text, const char *word)
{
    rn_jinja_append(job, text, jinja_text_of(word));
}

void rn_jinja_append_character(jinja_job *job, jinja_text *text, int32_t character)
{
    utf8proc_uint8_t bytes[MAX_CHARACTER_BYTES];
    size_t length = (size_t)utf8proc_encode_char(character, bytes);
    rn_jinja_append(job, text, (jinja_text){(const char *)bytes, length, NULL});
}

void rn_jinja_append_copies(jinja_job *job, jinja_text *text, jinja_text more, int64_t count)
{
    for (int64_t i = 0; more.length > 0 && i < count; i++) {
        rn_jinja_append(job, text, more);
    }
}

void rn_jinja_append_format(jinja_job *job, jinja_text *text, const char *format, ...)
{
    char buffer[512];
    va_list arguments;
    va_start(arguments, format);
    int length = rn_c_vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);

    if (length < 0 || (size_t)length >= sizeof buffer) {
        JINJA_LACK(job, "numbers of over %zu characters", sizeof buffer - 1);
    }
    rn_jinja_spend(job, STEPS_OF_A_PRINTF + (size_t)length);
    rn_jinja_append_word(job, text, buffer);
}

int32_t rn_jinja_next_character(jinja_text text, size_t *offset)
{
    int32_t character = 0;
    *offset += (size_t)decode(text, *offset, &character);
    return character;
}

int32_t rn_jinja_previous_character(jinja_text text, size_t *offset)
{
    do {
        --*offset;
    } while (is_continuation(text.bytes[*offset]));

    int32_t character = 0;
    decode(text, *offset, &character);
    return character;
}

size_t rn_jinja_count_characters(jinja_job *job, jinja_text text)
{
    rn_jinja_spend_on_bytes(job, text.length);

    size_t count = 0;
    for (size_t i = 0; i < text.length; i++) {
        count += !is_continuation(text.bytes[i]);
    }
    return count;
}

size_t rn_jinja_character_offset(jinja_job *job, jinja_text text, size_t index)
{
    size_t offset = 0;
    for (size_t seen = 0; offset < text.length; offset++) {
        if (!is_continuation(text.bytes[offset]) && seen++ == index) {
            break;
        }
    }
    rn_jinja_spend_on_bytes(job, offset);
    return offset;
}

static size_t find_last(jinja_job *job, jinja_text text, jinja_text part)
{
    for (size_t end = text.length + 1; end-- > part.length;) {
        rn_jinja_spend_on_bytes(job, part.length);
        if (memcmp(text.bytes + end - part.length, part.bytes, part.length) == 0) {
            return end - part.length;
        }
    }
    return JINJA_NOT_FOUND;
}

size_t rn_jinja_find(jinja_job *job, jinja_text text, jinja_text part, jinja_sides from)
{
    if (from == JINJA_RIGHT) {
        return find_last(job, text, part);
    }

    const char *found = memmem(text.bytes, text.length, part.bytes, part.length);
    size_t offset = found != NULL ? (size_t)(found - text.bytes) : text.length;
    rn_jinja_spend_on_bytes(job, offset + part.length);
    return found != NULL ? offset : JINJA_NOT_FOUND;
}

bool rn_jinja_is_space(int32_t character)
{
    const utf8proc_property_t *property = utf8proc_get_property(character);
    return property->category == UTF8PROC_CATEGORY_ZS ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_WS ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_B ||
           property->bidi_class == UTF8PROC_BIDI_CLASS_S;
}

static bool is_stripped(jinja_job *job, jinja_text character, const jinja_text *characters)
{
    if (characters != NULL) {
        return rn_jinja_find(job, *characters, character, JINJA_LEFT) != JINJA_NOT_FOUND;
    }

    rn_jinja_spend(job, 1);
    return rn_jinja_is_space(rn_jinja_next_character(character, &(size_t){0}));
}

jinja_text rn_jinja_strip(jinja_job *job, jinja_text text, const jinja_text *characters,
                          jinja_sides sides)
{
    size_t start = 0;
    for (size_t next = 0; (sides & JINJA_LEFT) && start < text.length; start = next) {
        rn_jinja_next_character(text, &next);
        if (!is_stripped(job, jinja_subtext(text, start, next), characters)) {
            break;
        }
    }

    size_t end = text.length;
    for (size_t previous = end; (sides & JINJA_RIGHT) && end > start; end = previous) {
        rn_jinja_previous_character(text, &previous);
        if (!is_stripped(job, jinja_subtext(text, previous, end), characters)) {
            break;
        }
    }
    return jinja_subtext(text, start, end);
}
