/* Holds the message of the latest failure. */
#include "loaders/data/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_CAPACITY = 16384
};

static char message[MESSAGE_CAPACITY];

const char *failure_message(void)
{
    return message;
}

void failure_set(const char *format, ...)
{
    char draft[MESSAGE_CAPACITY];

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(draft, sizeof draft, format, arguments);
    va_end(arguments);

    memcpy(message, draft, strlen(draft) + 1);
}
