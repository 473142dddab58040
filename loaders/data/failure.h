/*
 * Why the latest call failed. Functions here and in the CLI return false on failure, and leave a
 * message for whoever reports it. Only the main thread uses them.
 */
#ifndef LOADERS_DATA_FAILURE_H
#define LOADERS_DATA_FAILURE_H

#include "runnel/status.h"

#include <stdbool.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Valid until the next failure. It may quote names and paths, which can hold any bytes. */
const char *failure_message(void);

/* Replaces the message. The arguments may quote the old one. */
void failure_set(const char *format, ...) PRINTF_LIKE(1);

/* `return FAIL("...")`. Macros, so that static analysis sees that the result is false. */
#define FAIL(...) (failure_set(__VA_ARGS__), false)
#define FAIL_MEMORY() FAIL("out of memory")

/* Puts where it happened, and a colon, before the message. */
#define FAIL_WITHIN(format, ...) FAIL(format ": %s", __VA_ARGS__, failure_message())

/* Returns from the calling function when `call` fails. */
#define TRY(call)         \
    do {                  \
        if (!(call)) {    \
            return false; \
        }                 \
    } while (0)

/* Takes over the library's message, and keeps `status` for failure_library_status. */
void failure_adopt(rn_status status);

/* The status of the latest call into the library that failed. */
rn_status failure_library_status(void);

/* Whether a call into the library succeeded. If not, its message becomes ours. */
static inline bool succeeded(rn_status status)
{
    if (status != RN_OK) {
        failure_adopt(status);
    }
    return status == RN_OK;
}

#endif
