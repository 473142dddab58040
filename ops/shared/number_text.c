/* Writes and reads numbers in the C locale. */
#include "ops/shared/number_text.h"

#include "runtime/base/integer.h"
#include "runtime/base/text.h"
#include "runtime/os/numbers.h"
#include "runtime/tensor/indirect.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FEWEST_DIGITS = 8,
    LONGEST_NUMBER_TEXT = 32,
    LONGEST_QUOTE = 60,
};

/* ONNX Runtime's eight digits, or as many more as it takes to read the same number back. */
static void format_real(double real, rn_dtype dtype, char text[LONGEST_NUMBER_TEXT])
{
    for (int digits = FEWEST_DIGITS; digits <= DBL_DECIMAL_DIG; digits++) {
        rn_text written = rn_text_over(text, LONGEST_NUMBER_TEXT);
        rn_text_append(&written, "%.*g", digits, real);

        double read = rn_c_strtod(text, NULL);
        if ((dtype == RN_F64 ? read : (float)read) == real ||
            rn_dtype_size(dtype) < sizeof(float)) {
            return;
        }
    }
}

static rn_status format_number(const rn_tensor *number, rn_arena *store, rn_string *string)
{
    char text[LONGEST_NUMBER_TEXT];
    double real = rn_tensor_real(number, 0);

    if (isnan(real)) {
        snprintf(text, sizeof text, "NaN");
    } else if (isinf(real)) {
        snprintf(text, sizeof text, "%s", real < 0 ? "-INF" : "INF");
    } else if (rn_dtype_is_float(number->dtype)) {
        format_real(real, number->dtype, text);
    } else if (number->dtype == RN_U64) {
        snprintf(text, sizeof text, "%" PRIu64, (uint64_t)rn_tensor_int(number, 0));
    } else {
        snprintf(text, sizeof text, "%" PRId64, rn_tensor_int(number, 0));
    }

    *string = (rn_string){rn_arena_copy_string(store, text), strlen(text)};
    return string->bytes != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static bool reaches_end(const char *text, const char *stop, size_t length)
{
    return stop != text && stop + strspn(stop, " \t\r\n") == text + length;
}

static rn_status parse_number(rn_string string, rn_arena *work, void *target, rn_dtype dtype)
{
    char *text = RN_ARENA_NEW(work, char, rn_size_add(string.length, 1));
    if (text == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_string_write(text, string);

    /* A double cannot hold every 64-bit integer. */
    char *stop = NULL;
    if (!rn_dtype_is_float(dtype)) {
        errno = 0;
        uint64_t bits = strtoull(text, &stop, 10);
        if (errno == 0 && reaches_end(text, stop, string.length)) {
            rn_convert(target, dtype, &bits, RN_U64, 1);
            return RN_OK;
        }
    }

    double real = rn_c_strtod(text, &stop);
    if (!reaches_end(text, stop, string.length)) {
        return RN_FAIL(RN_BAD_INPUT, "the string \"%.*s\" is not a number", LONGEST_QUOTE, text);
    }
    rn_convert(target, dtype, &real, RN_F64, 1);
    return RN_OK;
}

rn_status rn_run_convert(const rn_run *ctx, void *target, rn_dtype target_dtype, const void *source,
                         rn_dtype source_dtype, size_t count)
{
    if ((target_dtype == RN_STRING) == (source_dtype == RN_STRING)) {
        rn_convert(target, target_dtype, source, source_dtype, count);
        return RN_OK;
    }

    rn_status status = RN_OK;
    for (size_t i = 0; i < count && status == RN_OK; i++) {
        void *from = (char *)source + i * rn_dtype_size(source_dtype);
        void *to = (char *)target + i * rn_dtype_size(target_dtype);

        if (target_dtype == RN_STRING) {
            status = format_number(&(rn_tensor){.dtype = source_dtype, .data = from},
                                   ctx->services->store, to);
        } else {
            status = parse_number(*(const rn_string *)from, ctx->services->work, to, target_dtype);
        }
    }
    return status;
}
