/* Making statuses, and passing them on. */
#ifndef ORT_STATUS_H
#define ORT_STATUS_H

#include "bindings/onnxruntime/entries.h"
#include "runnel/status.h"

/* The message is as printf would write it. */
__attribute__((format(printf, 2, 3), returns_nonnull)) OrtStatus *ort_fail(OrtErrorCode code,
                                                                           const char *format, ...);

/* It needs no memory itself. */
__attribute__((returns_nonnull)) OrtStatus *ort_fail_memory(void);

/* The status for the engine's last failure on this thread. */
__attribute__((returns_nonnull)) OrtStatus *ort_fail_as(rn_status status);

static inline OrtStatus *ort_check(rn_status status)
{
    return status == RN_OK ? NULL : ort_fail_as(status);
}

/* Fails if an allocation gave NULL. */
static inline OrtStatus *ort_check_memory(const void *memory)
{
    return memory != NULL ? NULL : ort_fail_memory();
}

#define ORT_TRY(call)              \
    do {                           \
        OrtStatus *tried = (call); \
        if (tried != NULL) {       \
            return tried;          \
        }                          \
    } while (0)

#endif
