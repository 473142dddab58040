/* Gathers a reply, and looks for stop strings in it. */
#include "pipeline/generate/reply.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

static void free_strings(char **strings, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(strings[i]);
    }
}

void rn_reply_release(reply_text *reply)
{
    free_strings(reply->stops, reply->stop_count);
    free(reply->text);
}

static rn_status copy_stop(const char *string, char **copy)
{
    if (*string == '\0') {
        return STATUS_REFUSE("a stop string cannot be empty");
    }
    if (strlen(string) > MAX_STOP_BYTES) {
        return STATUS_FAIL(RN_LIMIT, "a stop string may have %d bytes", MAX_STOP_BYTES);
    }

    *copy = strdup(string);
    return *copy ? RN_OK : STATUS_FAIL_MEMORY();
}

rn_status rn_reply_set_stops(reply_text *reply, const char *const *strings, size_t count)
{
    if (count > MAX_STOP_STRINGS) {
        return STATUS_FAIL(RN_LIMIT, "there may be %d stop strings", MAX_STOP_STRINGS);
    }

    char *copies[MAX_STOP_STRINGS] = {0};
    for (size_t i = 0; i < count; i++) {
        rn_status status = copy_stop(strings[i], &copies[i]);
        if (status != RN_OK) {
            free_strings(copies, i);
            return status;
        }
    }

    free_strings(reply->stops, reply->stop_count);
    memcpy(reply->stops, copies, sizeof copies);
    reply->stop_count = count;
    return RN_OK;
}

void rn_reply_clear(reply_text *reply)
{
    reply->length = 0;
    reply->held_length = 0;
    reply->is_stopped = false;
    if (reply->text) {
        reply->text[0] = '\0';
    }
}

/* Where the first stop string begins, or else `length`. */
static size_t find_stop(const reply_text *reply, const char *text, size_t length)
{
    size_t first = length;
    for (size_t i = 0; i < reply->stop_count; i++) {
        const char *found = memmem(text, length, reply->stops[i], strlen(reply->stops[i]));
        if (found && (size_t)(found - text) < first) {
            first = (size_t)(found - text);
        }
    }
    return first;
}

/* The longest ending of the text that a stop string begins with. */
static size_t count_doubtful(const reply_text *reply, const char *text, size_t length)
{
    size_t longest = 0;
    for (size_t i = 0; i < reply->stop_count; i++) {
        size_t tried = strlen(reply->stops[i]) - 1;
        tried = tried < length ? tried : length;
        while (tried > longest && memcmp(text + length - tried, reply->stops[i], tried) != 0) {
            tried--;
        }
        longest = tried > longest ? tried : longest;
    }
    return longest;
}

rn_status rn_reply_add(reply_text *reply, rn_string piece, bool is_last)
{
    if (reply->is_stopped) {
        return RN_OK;
    }

    size_t length = reply->held_length + piece.length;
    size_t needed = reply->length + length + 1;
    if (needed > reply->capacity) {
        char *grown = reallocarray(reply->text, needed, 2);
        if (!grown) {
            return STATUS_FAIL_MEMORY();
        }
        reply->text = grown;
        reply->capacity = 2 * needed;
    }

    char *fresh = reply->text + reply->length;
    memcpy(fresh, reply->held, reply->held_length);
    if (piece.length > 0) {
        memcpy(fresh + reply->held_length, piece.bytes, piece.length);
    }

    size_t final = find_stop(reply, fresh, length);
    reply->is_stopped = final < length;
    reply->held_length = reply->is_stopped || is_last ? 0 : count_doubtful(reply, fresh, length);
    final -= reply->held_length;

    memcpy(reply->held, fresh + final, reply->held_length);
    fresh[final] = '\0';
    reply->length += final;
    return RN_OK;
}
