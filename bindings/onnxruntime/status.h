/* Making statuses, and passing them on. */
#ifndef ORT_STATUS_H
#define ORT_STATUS_H

#include "bindings/onnxruntime/entries.h"
#include "runnel/status.h"

extern OrtStatus ort_out_of_memory;

/* It needs no memory itself. */
static inline OrtStatus *ort_fail_memory(void)
{
    return &ort_out_of_memory;
}

/* The message is as printf would write it. It gives NULL for lack of memory. */
__attribute__((format(printf, 2, 3))) OrtStatus *ort_format_status(OrtErrorCode code,
                                                                   const char *format, ...);

static inline OrtStatus *ort_or_fail_memory(OrtStatus *status)
{
    return status != NULL ? status : ort_fail_memory();
}

/* The same, but never NULL, in a way that the analyzer can see. */
#define ort_fail(...) ort_or_fail_memory(ort_format_status(__VA_ARGS__))

OrtErrorCode ort_code_for(rn_status status);

/* The status for the engine's last failure on this thread. */
static inline OrtStatus *ort_fail_as(rn_status status)
{
    return ort_fail(ort_code_for(status), "%s", rn_last_error());
}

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
