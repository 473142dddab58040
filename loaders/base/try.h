/* Failing with a status and a message, through the public API alone. */
#ifndef RN_BASE_TRY_H
#define RN_BASE_TRY_H

#include "runnel/status.h"

/* Macros, so that static analysis sees which status results. */
#define STATUS_FAIL(status, ...) (rn_fail(status, __VA_ARGS__), (status))
#define STATUS_REFUSE(...) STATUS_FAIL(RN_BAD_INPUT, __VA_ARGS__)
#define STATUS_FAIL_MEMORY() STATUS_FAIL(RN_OUT_OF_MEMORY, "out of memory")

/* Returns from the calling function when `call` fails. */
#define STATUS_TRY(call)          \
    do {                          \
        rn_status tried = (call); \
        if (tried != RN_OK) {     \
            return tried;         \
        }                         \
    } while (0)

/* Passes on a status, with what it concerns before a failure's message: `input "x": ...`. */
static inline rn_status rn_concerning(const char *kind, const char *name, rn_status status)
{
    if (status != RN_OK) {
        rn_fail(status, "%s \"%s\": %s", kind, name, rn_last_error());
    }
    return status;
}

#endif
