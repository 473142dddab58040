/* The calling thread's failure message. */
#include "runtime/base/status.h"

#include "runtime/base/text.h"

#include <string.h>

static _Thread_local char message[RN_MESSAGE_CAPACITY];

const char *rn_last_error(void)
{
    return message;
}

static void write_message(const char *format, va_list arguments)
{
    char buffer[RN_MESSAGE_CAPACITY];
    rn_text text = rn_text_over(buffer, sizeof buffer);
    rn_text_append_list(&text, format, arguments);
    memcpy(message, buffer, strlen(buffer) + 1);
}

void rn_set_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
}

rn_status rn_fail(rn_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_message(format, arguments);
    va_end(arguments);
    return status;
}

void rn_clear_message(void)
{
    message[0] = '\0';
}

rn_status rn_callback_status(rn_status status)
{
    bool is_unexplained = status != RN_OK && message[0] == '\0';
    return is_unexplained ? RN_FAIL(status, "a callback failed with status %d", (int)status)
                          : status;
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

    /* Nor may the places of many nested graphs push the fault out. */
    if (strlen(place) + strlen(": ") + strlen(message) < sizeof message) {
        rn_set_message("%s: %s", place, message);
    }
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

bool rn_failure_note(rn_failure *failure, rn_status status)
{
    if (failure->status == RN_OK && status != RN_OK) {
        failure->status = status;
        memcpy(failure->message, message, strlen(message) + 1);
    }
    return failure->status == RN_OK;
}

rn_status rn_failure_report(const rn_failure *failure)
{
    return failure->status == RN_OK ? RN_OK : RN_FAIL(failure->status, "%s", failure->message);
}
