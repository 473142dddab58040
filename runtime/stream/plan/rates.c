/* Each stage's rate, from its windows, and its limits, from the formula of its length. */
#include "runtime/stream/plan/rates.h"

#include "runtime/dim/monotone.h"

#include <string.h>

enum {
    LONGEST_PERIOD = 1 << 20,
    MONOTONY_SAMPLES = 2048,
    CYCLE_SAMPLES = 2048,
};

/* A formula that is the same at this length and at twice it has reached its limit. */
static const int64_t very_long = (int64_t)1 << 40;

static bool only_grows(rn_dim length)
{
    if (rn_dim_never_falls(length)) {
        return true;
    }

    int64_t last = rn_at_length(length, 0);
    for (int64_t i = 1; i < MONOTONY_SAMPLES; i++) {
        int64_t next = rn_at_length(length, i);
        if (next < last) {
            return false;
        }
        last = next;
    }
    return true;
}

static void find_limit(rn_stage *stage)
{
    rn_timing *timing = &stage->timing;

    bool has_clock = false;
    for (int i = 0; i < stage->operand_count; i++) {
        const rn_operand *operand = &stage->operands[i];
        has_clock |= rn_operand_is_streamed(operand) && operand->field.scale > 0;
    }

    int64_t limit = rn_at_length(timing->length, very_long);
    stage->limit = limit == rn_at_length(timing->length, 2 * very_long) ? limit : RN_UNBOUNDED;
    stage->cache_limit = RN_UNBOUNDED;
    timing->may_end_early |= !has_clock || stage->limit != RN_UNBOUNDED;

    /* Such as the padding that rounds a signal up: frames that are there now may not be later. */
    if (timing->may_end_early && !only_grows(timing->length)) {
        timing->waits_for_end = true;
        stage->limit = rn_dim_highest(timing->length);
    }
}

static bool is_long_enough(const rn_stream_plan *plan, int64_t length)
{
    for (int i = 0; i < plan->stage_count; i++) {
        if (rn_at_length(plan->stages[i].timing.length, length) < 0) {
            return false;
        }
    }
    return true;
}

static int64_t find_least_length(const rn_stream_plan *plan)
{
    int64_t too_short = -1;
    int64_t enough = RN_FAR / plan->setup->sizes.modulus;

    while (enough - too_short > 1) {
        int64_t middle = (too_short + enough) / 2;
        *(is_long_enough(plan, middle) ? &enough : &too_short) = middle;
    }
    return enough;
}

/*
 * A time axis of a fixed size streams like any other, unless the graph takes that many frames as
 * one: further frames would then be taken for further signals.
 */
static rn_status check_fixed_lengths(const rn_stream_plan *plan, rn_rate rate)
{
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        int64_t fixed = input->role == RN_ROLE_STREAMED
                            ? rn_port_size(rn_stream_plan_port(plan, i), input->axis)
                            : -1;

        if (fixed > 0 && rate.per > rate.frames && rate.per / rate.frames * input->hop >= fixed) {
            return RN_CANNOT_STREAM("it takes the input's fixed length of %" PRId64
                                    " frames as one block, so what follows sees all of time: "
                                    "export the model with a dynamic time axis, or run it in steps",
                                    fixed);
        }
    }
    return RN_OK;
}

/* Stages without a streamed input, such as a Range, are left out: they keep no one waiting. */
static rn_status find_rate(const rn_stream_plan *plan, rn_stage *stage, int64_t *period)
{
    stage->rate = (rn_rate){0, 1};

    for (int i = 0; i < stage->operand_count && !rn_stage_is_short(stage); i++) {
        const rn_operand *operand = &stage->operands[i];
        const rn_receptive_field *field = &operand->field;
        if (!rn_operand_is_streamed(operand) || field->scale == 0 ||
            operand->view.buffer->rate.frames == 0) {
            continue;
        }

        rn_rate input = operand->view.buffer->rate;
        rn_rate rate = rn_rate_reduced(input.frames * field->divisor, input.per * field->scale);
        RN_TRY(check_fixed_lengths(plan, rate));
        int64_t cycle = rn_rate_reduced(rate.frames, rate.per * stage->timing.multiple).per;
        *period *= cycle / rn_gcd(*period, cycle);
        if (*period > LONGEST_PERIOD || rate.frames > LONGEST_PERIOD) {
            return RN_CANNOT_STREAM(RN_LACKS_RULE("it changes the rate by more than %d times",
                                                  "split the model in two"),
                                    LONGEST_PERIOD);
        }
        if (stage->rate.frames != 0 &&
            (rate.frames != stage->rate.frames || rate.per != stage->rate.per)) {
            return RN_CANNOT_STREAM(
                "it joins signals that run at different rates, so one would pile up: if they come "
                "from different inputs, give those their rates");
        }
        stage->rate = rate;
    }

    for (int i = 0; i < stage->output_count; i++) {
        if (stage->outputs[i].buffer != NULL) {
            stage->outputs[i].buffer->rate = stage->rate;
        }
    }
    return RN_OK;
}

static rn_status find_cache_limit(rn_stream_plan *plan, rn_stage *stage)
{
    const rn_stream_sizes *sizes = &plan->setup->sizes;

    /* Behind a prefix or an upsampling, that many frames of input make more than that many here. */
    for (int i = 0; i < stage->operand_count; i++) {
        if (stage->operands[i].field.from_start) {
            int64_t frames = rn_at_length(stage->timing.length, sizes->capacity / sizes->modulus);
            int64_t multiple = stage->timing.multiple;
            stage->cache_limit = rn_ceil_div(RN_MAX(sizes->capacity, frames), multiple) * multiple;
            plan->has_cache = true;
        }
    }
    if (stage->cache_limit != RN_UNBOUNDED && sizes->capacity == 0) {
        rn_set_message("the model attends to all earlier frames, so the stream needs a "
                       "capacity: the most frames that it will keep");
        return plan->setup->is_behind_cut ? rn_stream_plan_obstruct(plan, stage->node, NULL)
                                          : RN_BAD_INPUT;
    }
    return RN_OK;
}

/* After how many values of the length symbol a formula grows alike again; 1 if that is too many. */
static int64_t cycle_of(rn_dim length)
{
    int64_t growth[CYCLE_SAMPLES];
    int64_t last = rn_at_length(length, RN_FAR);
    for (int i = 0; i < CYCLE_SAMPLES; i++) {
        int64_t next = rn_at_length(length, RN_FAR + i + 1);
        growth[i] = (int64_t)((uint64_t)next - (uint64_t)last);
        last = next;
    }

    for (size_t cycle = 1; cycle <= CYCLE_SAMPLES / 2; cycle++) {
        if (memcmp(growth, growth + cycle, (CYCLE_SAMPLES - cycle) * sizeof *growth) == 0) {
            return (int64_t)cycle;
        }
    }
    return 1;
}

/* A crop to a multiple of n has the input's rate, but gives its frames n at a time. */
static int64_t period_with_length(const rn_stream_plan *plan, const rn_stage *stage, int64_t period)
{
    if (!stage->timing.may_end_early || stage->limit != RN_UNBOUNDED) {
        return period;
    }

    int64_t cycle = cycle_of(stage->timing.length) * plan->setup->sizes.modulus;
    int64_t joint = period / rn_gcd(period, cycle) * cycle;
    return joint <= LONGEST_PERIOD ? joint : period;
}

rn_status rn_stream_plan_find_rates(rn_stream_plan *plan, int64_t *period)
{
    *period = plan->setup->sizes.modulus;
    for (int i = 0; i < plan->stage_count; i++) {
        rn_stage *stage = &plan->stages[i];
        find_limit(stage);
        RN_TRY(find_cache_limit(plan, stage));
        if (find_rate(plan, stage, period) != RN_OK) {
            return rn_stream_plan_obstruct(plan, stage->node, NULL);
        }
    }

    for (int i = 0; i < plan->stage_count; i++) {
        *period = period_with_length(plan, &plan->stages[i], *period);
    }

    plan->least_length = find_least_length(plan);
    return RN_OK;
}
