/* Gathers pieces of text into phrases, and phrases into one text. */
#include "pipeline/transcribe/transcript.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

void rn_transcript_clear(transcript_draft *draft)
{
    for (size_t i = 0; i < draft->result.phrase_count; i++) {
        free((char *)draft->result.phrases[i].text.bytes);
    }
    free((rn_phrase *)draft->result.phrases);
    free(draft->text);
    *draft = (transcript_draft){.result = {.text = {"", 0}, .seconds = -1}};
}

static char *open_text(const transcript_draft *draft)
{
    return draft->text + draft->result.text.length + 1;
}

rn_status rn_transcript_write(transcript_draft *draft, rn_string piece)
{
    size_t size = draft->result.text.length + 1 + draft->open_length + piece.length;
    if (size > draft->text_capacity) {
        char *text = reallocarray(draft->text, size, 2);
        if (!text) {
            return STATUS_FAIL_MEMORY();
        }
        text[draft->result.text.length] = '\0';
        draft->result.text.bytes = draft->text = text;
        draft->text_capacity = 2 * size;
    }

    memcpy(open_text(draft) + draft->open_length, piece.bytes, piece.length);
    draft->open_length += piece.length;
    return RN_OK;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static rn_string trimmed(rn_string text)
{
    while (text.length > 0 && is_blank(text.bytes[text.length - 1])) {
        text.length--;
    }
    while (text.length > 0 && is_blank(*text.bytes)) {
        text = (rn_string){text.bytes + 1, text.length - 1};
    }
    return text;
}

/* Copies the phrase's text. */
static rn_status append_phrase(transcript_draft *draft, rn_phrase phrase)
{
    rn_transcript *result = &draft->result;
    rn_phrase *phrases = (rn_phrase *)result->phrases;
    if (result->phrase_count == draft->phrase_capacity) {
        phrases = reallocarray(phrases, draft->phrase_capacity + 1, 2 * sizeof *phrases);
        if (!phrases) {
            return STATUS_FAIL_MEMORY();
        }
        result->phrases = phrases;
        draft->phrase_capacity = 2 * (draft->phrase_capacity + 1);
    }

    char *copy = calloc(phrase.text.length + 1, 1);
    if (!copy) {
        return STATUS_FAIL_MEMORY();
    }
    phrase.text.bytes = memcpy(copy, phrase.text.bytes, phrase.text.length);
    phrases[result->phrase_count++] = phrase;
    return RN_OK;
}

rn_status rn_transcript_end_phrase(transcript_draft *draft, double start, double end)
{
    if (!draft->text) {
        return RN_OK;
    }

    rn_string open = {open_text(draft), draft->open_length};
    rn_string words = trimmed(open);
    draft->open_length = 0;
    if (words.length == 0) {
        return RN_OK;
    }
    STATUS_TRY(append_phrase(draft, (rn_phrase){start, end, words}));

    /* Languages such as Japanese have no blank between their phrases. */
    size_t *length = &draft->result.text.length;
    if (*length > 0 && is_blank(*open.bytes)) {
        draft->text[(*length)++] = ' ';
    }
    memmove(draft->text + *length, words.bytes, words.length);
    *length += words.length;
    draft->text[*length] = '\0';
    return RN_OK;
}
