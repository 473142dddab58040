/* Statuses, and ONNX Runtime's codes for the engine's failures. */
#include "bindings/onnxruntime/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct OrtStatus {
    OrtErrorCode code;
    const char *message; /* it follows in the same block */
};

OrtStatus ort_out_of_memory = {ORT_FAIL, "out of memory"};

OrtStatus *ort_format_status(OrtErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    OrtStatus *status = length >= 0 ? malloc(sizeof *status + (size_t)length + 1) : NULL;
    if (status == NULL) {
        return NULL;
    }

    char *message = (char *)(status + 1);
    va_start(arguments, format);
    vsnprintf(message, (size_t)length + 1, format, arguments);
    va_end(arguments);

    *status = (OrtStatus){code, message};
    return status;
}

OrtErrorCode ort_code_for(rn_status status)
{
    switch (status) {
    case RN_INVALID_MODEL:
        return ORT_INVALID_GRAPH;
    case RN_UNSUPPORTED:
        return ORT_NOT_IMPLEMENTED;
    case RN_BAD_INPUT:
    case RN_LIMIT:
        return ORT_INVALID_ARGUMENT;
    case RN_IO_ERROR:
        return ORT_NO_SUCHFILE;
    default:
        return ORT_FAIL;
    }
}

OrtStatus *CreateStatus(OrtErrorCode code, const char *message)
{
    return ort_fail(code, "%s", message != NULL ? message : "");
}

OrtErrorCode GetErrorCode(const OrtStatus *status)
{
    return status != NULL ? status->code : ORT_OK;
}

const char *GetErrorMessage(const OrtStatus *status)
{
    return status != NULL ? status->message : "";
}

void ReleaseStatus(OrtStatus *status)
{
    if (status != &ort_out_of_memory) {
        free(status);
    }
}
