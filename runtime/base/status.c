/* The calling thread's failure message. */
#include "runtime/base/status.h"

#include "runtime/base/text.h"

#include <string.h>

static _Thread_local char message[RN_MESSAGE_CAPACITY];

const char *rn_last_error(void)
{
    return message;
}

void rn_set_last_error(const char *text)
{
    rn_set_message("%s", text);
}

void rn_set_message(const char *format, ...)
{
    char buffer[RN_MESSAGE_CAPACITY];
    rn_text text = rn_text_over(buffer, sizeof buffer);

    va_list arguments;
    va_start(arguments, format);
    rn_text_append_list(&text, format, arguments);
    va_end(arguments);

    memcpy(message, buffer, strlen(buffer) + 1);
}

void rn_prefix_message(const char *format, ...)
{
    /* A long place, such as a path, must leave room for the fault itself. */
    char place[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(place, sizeof place);

    va_list arguments;
    va_start(arguments, format);
    rn_text_append_list(&text, format, arguments);
    va_end(arguments);

    rn_set_message("%s: %s", place, message);
}

static _Thread_local size_t refused_size;
static _Thread_local size_t refusing_limit;

void rn_note_shortage(size_t size, size_t limit)
{
    refused_size = size;
    refusing_limit = limit;
}

void rn_set_shortage_message(void)
{
    if (refusing_limit > 0) {
        rn_set_message("out of memory: %zu more bytes would pass the memory limit of %zu bytes",
                       refused_size, refusing_limit);
    } else {
        rn_set_message("out of memory: could not get %zu bytes", refused_size);
    }
}
