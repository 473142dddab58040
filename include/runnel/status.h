/* How a call reports failure. The library never prints, exits or aborts. */
#ifndef RUNNEL_STATUS_H
#define RUNNEL_STATUS_H

#include "runnel/library.h"

/* Later releases may add kinds of failure: treat anything but RN_OK as one. */
typedef enum rn_status {
    RN_OK = 0,
    RN_INVALID_MODEL = 1, /* the file is damaged, or breaks the ONNX specification */
    RN_UNSUPPORTED = 2,   /* valid, but this build or this machine cannot do it */
    RN_BAD_INPUT = 3,     /* an argument or a tensor is not what the call or the model needs */
    RN_IO_ERROR = 4,
    RN_LIMIT = 5, /* past one of the documented limits */
    RN_OUT_OF_MEMORY = 6,
    RN_CANCELLED = 7,    /* by the caller, or at a time limit */
    RN_DEVICE_ERROR = 8, /* a device was lost, or its driver failed */
} rn_status;

/*
 * What went wrong in the calling thread's latest failed call. Never NULL, and valid until that
 * thread's next call into the library. It may quote names from the model, which can hold any bytes.
 */
RN_API const char *rn_last_error(void);

/*
 * Sets that message, as printf would write it, and returns `status`: for callbacks, and for
 * libraries that are built on Runnel. The arguments may quote the old message.
 */
RN_API rn_status rn_fail(rn_status status, const char *format, ...) RN_CHECK_FORMAT(2);

#endif
