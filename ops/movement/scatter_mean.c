/* Averages each element with its updates. The terms are divided first, so no sum can overflow. */
#include "ops/movement/scatter_mean.h"

#include "ops/movement/scatter.h"

#include <math.h>

/* One element of the output. */
typedef struct {
    int64_t terms; /* its updates; 0 once it is written */
    union {
        struct {
            double sum; /* the more exact, while it is finite */
            double sum_of_shares;
        };
        struct {
            uint64_t quotient; /* it wraps, as signed integers need */
            uint64_t remainder;
        };
    };
} average;

typedef enum {
    CLEAR,
    COUNT,
    ADD,
    WRITE,
    PHASE_COUNT,
} phase;

void rn_scatter_mean_plan(rn_plan *ctx)
{
    rn_plan_scratch(ctx, rn_size_mul(rn_tensor_count(ctx->outputs[0]), sizeof(average)));
}

static void add_term(average *mean, const rn_tensor *tensor, size_t index)
{
    int64_t count = mean->terms + 1;
    if (rn_dtype_is_float(tensor->dtype)) {
        double term = rn_tensor_real(tensor, index);
        mean->sum += term;
        mean->sum_of_shares += term / (double)count;
        return;
    }

    int64_t term = rn_tensor_int(tensor, index);
    uint64_t quotient = rn_dtype_wide(tensor->dtype) == RN_U64
                            ? (uint64_t)term / (uint64_t)count
                            : (uint64_t)rn_floor_div(term, count);
    mean->remainder += (uint64_t)term - quotient * (uint64_t)count;
    mean->quotient += quotient + mean->remainder / (uint64_t)count;
    mean->remainder %= (uint64_t)count;
}

static void write_mean(average *mean, const rn_tensor *output, size_t index)
{
    add_term(mean, output, index);

    char *target = (char *)output->data + index * rn_dtype_size(output->dtype);
    if (rn_dtype_is_float(output->dtype)) {
        double result =
            isfinite(mean->sum) ? mean->sum / (double)(mean->terms + 1) : mean->sum_of_shares;
        rn_convert(target, output->dtype, &result, RN_F64, 1);
    } else {
        rn_convert(target, output->dtype, &mean->quotient, RN_U64, 1);
    }
    mean->terms = 0;
}

void rn_scatter_mean_run(const rn_run *ctx, size_t block_length)
{
    const rn_tensor *updates = ctx->inputs[RN_SCATTER_UPDATES];
    const size_t *positions = (const size_t *)ctx->scratch;
    size_t count = rn_tensor_count(updates);
    size_t offset = rn_size_round_up(count / block_length * sizeof *positions, RN_ALIGNMENT);
    average *means = (average *)(ctx->scratch + offset);

    for (phase now = CLEAR; now < PHASE_COUNT; now++) {
        for (size_t i = 0; i < count; i++) {
            size_t place = positions[i / block_length] * block_length + i % block_length;
            if (now == CLEAR) {
                means[place] = (average){0};
            } else if (now == COUNT) {
                means[place].terms++;
            } else if (now == ADD) {
                add_term(&means[place], updates, i);
            } else if (means[place].terms > 0) {
                write_mean(&means[place], ctx->outputs[0], place);
            }
        }
    }
}
