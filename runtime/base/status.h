/* Raising a failure and passing it on. Each thread has its own message. */
#ifndef RN_BASE_STATUS_H
#define RN_BASE_STATUS_H

#include "runnel/status.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

#define RN_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum {
    RN_MESSAGE_CAPACITY = 4096
};

/* Replaces the message. The arguments may quote the old one. */
void rn_set_message(const char *format, ...) RN_PRINTF(1);

/* These stand before and around a host's callback, so that no older message passes for its own. */
void rn_clear_message(void);
RN_MUST_CHECK rn_status rn_callback_status(rn_status status);

/* Puts where it happened, and a colon, before the message. */
void rn_prefix_message(const char *format, ...) RN_PRINTF(1);

/* Notes why an allocation failed, for the message below. `limit` is 0 unless that refused it. */
void rn_note_shortage(size_t size, size_t limit);
void rn_set_shortage_message(void);

/* `return RN_FAIL(RN_LIMIT, "...")`. Macros, so that static analysis sees which status results. */
#define RN_FAIL(status, ...) (rn_set_message(__VA_ARGS__), (status))
#define RN_FAIL_WITHIN(status, ...) (rn_prefix_message(__VA_ARGS__), (status))
#define RN_FAIL_MEMORY() (rn_set_shortage_message(), RN_OUT_OF_MEMORY)

/* Returns from the calling function when `call` fails. */
#define RN_TRY(call)                  \
    do {                              \
        rn_status rn_tried_ = (call); \
        if (rn_tried_ != RN_OK) {     \
            return rn_tried_;         \
        }                             \
    } while (0)

/* The first failure of a chain of calls. All zeros is none. */
typedef struct {
    rn_status status;
    char message[RN_MESSAGE_CAPACITY];
} rn_failure;

/* Keeps `status` and the thread's message if this is the first. Returns whether there is none. */
bool rn_failure_note(rn_failure *failure, rn_status status);

/* Raises it again. */
RN_MUST_CHECK rn_status rn_failure_report(const rn_failure *failure);

#endif
