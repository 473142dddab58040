/* Holds the message of the latest failure. */
#include "loaders/data/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    MESSAGE_CAPACITY = 16384
};

static char message[MESSAGE_CAPACITY];
static rn_status library_status;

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

void failure_adopt(rn_status status)
{
    library_status = status;
    failure_set("%s", rn_last_error());
}

rn_status failure_library_status(void)
{
    return library_status;
}
