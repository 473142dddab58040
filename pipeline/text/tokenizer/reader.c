/* Checks the types of a tokenizer's fields, and keeps what is made of them. */
#include "pipeline/text/tokenizer/reader.h"

#include "pipeline/text/tokenizer/characters.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MESSAGE_BYTES = 512
};

struct owned_object {
    owned_object *next;
    void *object;
    void (*release)(void *);
};

void rn_reader_fail(file_reader *reader, rn_status status, const char *format, ...)
{
    if (reader->status != RN_OK) {
        return;
    }

    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    reader->status = status;
    rn_fail(status, "%s: %s", reader->section, message);
}

bool rn_reader_check(file_reader *reader, rn_status status)
{
    if (status != RN_OK) {
        rn_reader_fail(reader, status, "%s", rn_last_error());
    }
    return reader->status == RN_OK;
}

void *rn_reader_own(file_reader *reader, void *object, void (*release)(void *))
{
    owned_object *owned = object ? malloc(sizeof *owned) : NULL;
    if (!owned) {
        release(object);
        rn_reader_fail(reader, RN_OUT_OF_MEMORY, "out of memory");
        return NULL;
    }

    *owned = (owned_object){reader->owned, object, release};
    reader->owned = owned;
    return object;
}

void *rn_reader_borrow(file_reader *reader, size_t count, size_t item_size)
{
    void *memory = reader->status == RN_OK ? calloc(count > 0 ? count : 1, item_size) : NULL;
    if (!memory) {
        rn_reader_fail(reader, RN_OUT_OF_MEMORY, "out of memory");
    }
    return memory;
}

void *rn_reader_allocate(file_reader *reader, size_t count, size_t item_size)
{
    return rn_reader_own(reader, rn_reader_borrow(reader, count, item_size), free);
}

void rn_owned_release(owned_object *owned)
{
    while (owned) {
        owned_object *next = owned->next;
        owned->release(owned->object);
        free(owned);
        owned = next;
    }
}

static void refuse_field(file_reader *reader, const char *key, const char *wanted)
{
    rn_reader_fail(reader, RN_INVALID_MODEL, "\"%s\" must be %s", key, wanted);
}

const cJSON *rn_field_list(file_reader *reader, const cJSON *object, const char *key)
{
    const cJSON *member = rn_json_member(object, key);
    if (!cJSON_IsArray(member)) {
        refuse_field(reader, key, "a list");
        return NULL;
    }
    return member;
}

bool rn_field_flag(file_reader *reader, const cJSON *object, const char *key, bool fallback)
{
    const cJSON *member = rn_json_member(object, key);
    if (member && !cJSON_IsBool(member)) {
        refuse_field(reader, key, "true or false");
    }
    return member ? cJSON_IsTrue(member) : fallback;
}

static bool is_count(const cJSON *number)
{
    double value = cJSON_GetNumberValue(number);
    return value >= 0 && value == floor(value);
}

size_t rn_field_count(file_reader *reader, const cJSON *object, const char *key, size_t fallback)
{
    const cJSON *member = rn_json_member(object, key);
    if (!member) {
        return fallback;
    }
    if (!is_count(member)) {
        refuse_field(reader, key, "a whole number that is not negative");
        return fallback;
    }

    /* No text has more of anything than this, and files write "no limit" as a huge number. */
    return (size_t)fmin(member->valuedouble, UINT32_MAX);
}

rn_string rn_field_string(file_reader *reader, const cJSON *object, const char *key,
                          const char *fallback)
{
    const char *text = rn_json_member(object, key) ? rn_json_text(object, key) : fallback;
    if (!text) {
        refuse_field(reader, key, "a string");
    } else if (strlen(text) > MAX_TOKEN_BYTES) {
        rn_reader_fail(reader, RN_LIMIT, "\"%s\" is past the limit of %d bytes", key,
                       MAX_TOKEN_BYTES);
    }

    char *copy = text && reader->status == RN_OK ? rn_reader_own(reader, strdup(text), free) : NULL;
    if (!copy) {
        return LITERAL("");
    }

    size_t length = rn_json_restore(copy);
    copy[length] = '\0';
    return (rn_string){copy, length};
}

rn_string rn_field_character(file_reader *reader, const cJSON *object, const char *key)
{
    rn_string text = rn_field_string(reader, object, key, NULL);
    if (rn_count_characters(text) != 1) {
        refuse_field(reader, key, "one character");
    }
    return text;
}

size_t rn_field_choice(file_reader *reader, const cJSON *object, const char *key,
                       const char *const *names)
{
    rn_string name = rn_field_string(reader, object, key, names[0]);
    for (size_t i = 0; names[i]; i++) {
        if (strcmp(name.bytes, names[i]) == 0) {
            return i;
        }
    }

    rn_reader_fail(reader, RN_UNSUPPORTED, "the %s \"%s\" is not supported", key, name.bytes);
    return 0;
}

int32_t rn_read_token_id(file_reader *reader, const cJSON *number)
{
    if (!is_count(number)) {
        rn_reader_fail(reader, RN_INVALID_MODEL,
                       "an id must be a whole number that is not negative");
        return 0;
    }
    if (number->valuedouble > MAX_TOKEN_ID) {
        rn_reader_fail(reader, RN_LIMIT, "an id is past the limit of %d", MAX_TOKEN_ID);
        return 0;
    }
    return number->valueint;
}

void rn_read_part(file_reader *reader, const cJSON *part, const char *sequence_key,
                  const part_reader *types, void *target)
{
    if (!part || reader->status != RN_OK) {
        return;
    }

    const char *type = rn_json_text(part, "type");
    if (!type) {
        refuse_field(reader, "type", "a string");
        return;
    }

    if (strcmp(type, "Sequence") == 0) {
        const cJSON *parts = rn_field_list(reader, part, sequence_key);
        for (const cJSON *inner = parts ? parts->child : NULL; inner; inner = inner->next) {
            rn_read_part(reader, inner, sequence_key, types, target);
        }
        return;
    }

    while (types->type && strcmp(types->type, type) != 0) {
        types++;
    }
    if (types->type) {
        types->read(reader, part, target);
    } else {
        rn_reader_fail(reader, RN_UNSUPPORTED, "the type \"%s\" is not supported", type);
    }
}
