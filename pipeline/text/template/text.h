/* Strings, which never change and are always valid UTF-8. They may hold a NUL, and end without. */
#ifndef RN_TEMPLATE_TEXT_H
#define RN_TEMPLATE_TEXT_H

#include "pipeline/text/template/job.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *bytes; /* never NULL */
    size_t length;
    jinja_room *room;
} jinja_text;

static inline jinja_text jinja_text_of(const char *bytes)
{
    return (jinja_text){bytes, strlen(bytes), NULL};
}

/* Offsets are in bytes. */
static inline jinja_text jinja_subtext(jinja_text text, size_t start, size_t end)
{
    return (jinja_text){text.bytes + start, end - start, text.room};
}

static inline bool jinja_text_is(jinja_text text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.bytes, word, text.length) == 0;
}

/* The arguments for a "%.*s" in a message. */
#define JINJA_QUOTED(text) (int)((text).length < 80 ? (text).length : 80), (text).bytes

#define JINJA_NOT_FOUND SIZE_MAX

typedef enum {
    JINJA_LEFT = 1,
    JINJA_RIGHT = 2,
    JINJA_BOTH_SIDES = JINJA_LEFT | JINJA_RIGHT,
} jinja_sides;

/* Fails unless the bytes are UTF-8. It borrows them. */
jinja_text rn_jinja_checked_text(jinja_job *job, const char *bytes, size_t length);

/* A copy with a NUL after it. */
char *rn_jinja_terminated(jinja_job *job, jinja_text text);

void rn_jinja_append(jinja_job *job, jinja_text *text, jinja_text more);
void rn_jinja_append_word(jinja_job *job, jinja_text *text, const char *word);
void rn_jinja_append_character(jinja_job *job, jinja_text *text, int32_t character);
void rn_jinja_append_copies(jinja_job *job, jinja_text *text, jinja_text more, int64_t count);

/* As printf writes in the "C" locale. */
void rn_jinja_append_format(jinja_job *job, jinja_text *text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The character after or before `*offset`, which then moves over it. */
int32_t rn_jinja_next_character(jinja_text text, size_t *offset);
int32_t rn_jinja_previous_character(jinja_text text, size_t *offset);

size_t rn_jinja_count_characters(jinja_job *job, jinja_text text);

/* Where the character of this index begins, or the length if there are too few. */
size_t rn_jinja_character_offset(jinja_job *job, jinja_text text, size_t index);

/* The offset of the first or the last occurrence, or JINJA_NOT_FOUND. */
size_t rn_jinja_find(jinja_job *job, jinja_text text, jinja_text part, jinja_sides from);

/* As Python's str.isspace. */
bool rn_jinja_is_space(int32_t character);

/* Without any of `characters` at those sides; for NULL, without white space. */
jinja_text rn_jinja_strip(jinja_job *job, jinja_text text, const jinja_text *characters,
                          jinja_sides sides);

#endif
