/* Prints frames as JSON, with the digits that bring back their exact values. */
#include "cli/showing/json_lines.h"

#include "cli/base/excerpt.h"
#include "cli/base/json.h"
#include "cli/base/text.h"
#include "pipeline/base/element.h"
#include "runnel/result.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void print_element(long double value, rn_dtype dtype)
{
    if (dtype == RN_BOOL) {
        fputs(value != 0 ? "true" : "false", stdout);
    } else if (!isfinite(value)) {
        fputs("null", stdout);
    } else {
        int digits = dtype == RN_F64 ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
        fputs(excerpt_element(value, dtype, digits).text, stdout);
    }
}

/* Prints the axes of a frame from `axis` on. `next` counts the elements of `wide` that are used. */
static void print_nested(const rn_tensor *frame, int axis, const rn_tensor *wide, size_t *next)
{
    if (axis == rn_tensor_rank(frame)) {
        print_element(rn_element_at(wide, (*next)++), rn_tensor_dtype(frame));
        return;
    }

    putchar('[');
    for (int64_t i = 0; i < rn_tensor_shape(frame)[axis]; i++) {
        fputs(i > 0 ? ", " : "", stdout);
        print_nested(frame, axis + 1, wide, next);
    }
    putchar(']');
}

static void print_lines(const cli_streamer *streamer, const frame_batch *batch, const char *file,
                        const rn_tensor *wide)
{
    char *name = json_quote(rn_port_name(rn_model_output(streamer->model, batch->output)));
    char *source = json_quote(file ? file : "");
    size_t next = 0;
    status_make_way();

    for (int64_t frame = batch->first; frame < batch->first + (int64_t)batch->count; frame++) {
        putchar('{');
        if (file) {
            printf("\"file\": %s, ", source);
        }
        printf("\"output\": %s, \"frame\": %" PRId64 ", ", name, frame);

        double seconds =
            rn_frame_seconds(streamer->stream, batch->output, frame, streamer->input_rate);
        if (isfinite(seconds)) {
            printf("\"time\": %.*g, ", DBL_DIG, seconds);
        }

        fputs("\"value\": ", stdout);
        print_nested(batch->frame, 0, wide, &next);
        puts("}");
    }
    free(source);
    free(name);
}

bool json_lines_print(const cli_streamer *streamer, const frame_batch *batch, const char *file)
{
    rn_tensor *wide = NULL;
    TRY(batch_widen(batch, &wide));

    print_lines(streamer, batch, file, wide);
    rn_tensor_free(wide);
    return true;
}

bool json_lines_print_rows(const rn_tensor *rows)
{
    rn_tensor *wide = NULL;
    TRY(succeeded(rn_elements_widen(rows, &wide)));
    status_make_way();

    size_t next = 0;
    for (int64_t row = 0; row < rn_tensor_shape(rows)[0]; row++) {
        print_nested(rows, 1, wide, &next);
        putchar('\n');
    }
    rn_tensor_free(wide);
    return true;
}
