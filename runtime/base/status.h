/* Raising a failure and passing it on. Each thread has its own message. */
#ifndef RN_BASE_STATUS_H
#define RN_BASE_STATUS_H

#include "runnel/status.h"

#include <inttypes.h>

#define RN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum {
    RN_MESSAGE_CAPACITY = 4096
};

/* Replaces the message. The arguments may quote the old one. */
void rn_set_message(const char *format, ...) RN_PRINTF(1);

/* Puts where it happened, and a colon, before the message. */
void rn_prefix_message(const char *format, ...) RN_PRINTF(1);

/* `return RN_FAIL(RN_LIMIT, "...")`. Macros, so that static analysis sees which status results. */
#define RN_FAIL(status, ...) (rn_set_message(__VA_ARGS__), (status))
#define RN_FAIL_WITHIN(status, ...) (rn_prefix_message(__VA_ARGS__), (status))
#define RN_FAIL_MEMORY() RN_FAIL(RN_OUT_OF_MEMORY, "out of memory")

/* Returns from the calling function when `call` fails. */
#define RN_TRY(call)                  \
    do {                              \
        rn_status rn_tried_ = (call); \
        if (rn_tried_ != RN_OK) {     \
            return rn_tried_;         \
        }                             \
    } while (0)

#endif
