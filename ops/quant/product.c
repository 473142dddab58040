/* Centering, multiplying and requantizing lines of 8-bit integers. */
#include "ops/quant/product.h"

#include "ops/shared/running.h"

enum {
    /* So many products of centered numbers, each at most 255 squared, cannot overflow 32 bits. */
    SAFE_LENGTH = 1 << 15
};

rn_quant_operand rn_quant_operand_of(const rn_op *op, int side)
{
    if (rn_quant_is_scaled(op)) {
        return (rn_quant_operand){3 * side, 3 * side + 1, 3 * side + 2};
    }
    return (rn_quant_operand){.data = side, .zero_point = 2 + side};
}

static bool may_be_single(rn_infer *ctx, const rn_fact *fact)
{
    return rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, fact->shape, fact->rank),
                              rn_dim_int(1));
}

static bool may_suit(rn_infer *ctx, const rn_fact *numbers, const rn_fact *operand, int axis,
                     int summed_axis)
{
    if (numbers == NULL || may_be_single(ctx, numbers)) {
        return true;
    }
    if (numbers->rank == 1) {
        return axis != RN_NO_AXIS &&
               rn_infer_may_equal(ctx, numbers->shape[0], operand->shape[axis]);
    }

    bool suits = summed_axis != RN_NO_AXIS && numbers->rank == operand->rank;
    for (int i = 0; suits && i < operand->rank; i++) {
        rn_dim size = i == summed_axis ? rn_dim_int(1) : operand->shape[i];
        suits = rn_infer_may_equal(ctx, numbers->shape[i], size);
    }
    return suits;
}

rn_status rn_quant_check_operand(rn_infer *ctx, int side, int axis, int summed_axis)
{
    rn_quant_operand operand = rn_quant_operand_of(ctx->op, side);
    const rn_fact *data = ctx->inputs[operand.data];
    const rn_fact *zero_point = ctx->inputs[operand.zero_point];
    const rn_fact *scale = rn_quant_is_scaled(ctx->op) ? ctx->inputs[operand.scale] : NULL;

    RN_REQUIRE(ctx, zero_point == NULL || zero_point->dtype == data->dtype,
               "input %d and its zero point differ in type", operand.data);
    RN_REQUIRE(ctx, may_suit(ctx, zero_point, data, axis, summed_axis),
               "the shape of the zero point of input %d does not suit it", operand.data);
    RN_REQUIRE(ctx, may_suit(ctx, scale, data, axis, summed_axis),
               "the shape of the scale of input %d does not suit it", operand.data);
    return RN_OK;
}

rn_status rn_quant_infer_dtype(rn_infer *ctx)
{
    if (!rn_quant_is_scaled(ctx->op)) {
        ctx->outputs[0].dtype = RN_I32;
        return RN_OK;
    }

    const rn_fact *zero_point = ctx->inputs[RN_QUANT_OUTPUT_ZERO_POINT];
    RN_REQUIRE(ctx,
               may_be_single(ctx, ctx->inputs[RN_QUANT_OUTPUT_SCALE]) &&
                   may_be_single(ctx, zero_point),
               "the output's scale and zero point must each be one number");
    ctx->outputs[0].dtype = zero_point->dtype;
    return RN_OK;
}

/* One number serves every line, and a vector serves every matrix of a stack. */
static double number_for_line(const rn_tensor *numbers, size_t line)
{
    return rn_tensor_real(numbers, line % rn_tensor_count(numbers));
}

float rn_quant_scale(const rn_run *ctx, int side, size_t line)
{
    int index = rn_quant_operand_of(ctx->op, side).scale;
    return rn_quant_is_scaled(ctx->op) ? (float)number_for_line(ctx->inputs[index], line) : 1;
}

void rn_quant_center(const rn_run *ctx, int side, rn_quant_lines lines, int16_t *target)
{
    rn_quant_operand operand = rn_quant_operand_of(ctx->op, side);
    const rn_tensor *data = ctx->inputs[operand.data];
    const rn_tensor *zero_points = ctx->inputs[operand.zero_point];

    /* Flipping the top bit of a signed byte adds 128 to it, so one loop does for both types. */
    int flip = data->dtype == RN_I8 ? -INT8_MIN : 0;

    for (size_t line = 0; line < lines.count; line++) {
        const uint8_t *source = (const uint8_t *)data->data + lines.start + line * lines.line_step;
        int zero = zero_points != NULL ? (int)number_for_line(zero_points, lines.first + line) : 0;

        for (size_t i = 0; i < lines.length; i++) {
            *target++ = (int16_t)((source[i * lines.element_step] ^ flip) - flip - zero);
        }
    }
}

static int32_t dot(const int16_t *left, const int16_t *right, size_t length, int32_t bias)
{
    uint32_t total = (uint32_t)bias;

    for (size_t first = 0; first < length; first += SAFE_LENGTH) {
        size_t end = RN_MIN(length, first + SAFE_LENGTH);
        int32_t sum = 0;
        for (size_t i = first; i < end; i++) {
            sum += left[i] * right[i];
        }
        total += (uint32_t)sum;
    }
    return (int32_t)total;
}

static void requantize(const rn_run *ctx, const rn_quant_sweep *sweep, const int32_t *sums,
                       size_t first, size_t count)
{
    const rn_tensor *output = ctx->outputs[0];
    float output_scale = (float)rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_SCALE], 0);
    float zero_point = (float)rn_tensor_real(ctx->inputs[RN_QUANT_OUTPUT_ZERO_POINT], 0);

    float values[RN_QUANT_SPAN];
    float zero_points[RN_QUANT_SPAN];
    for (size_t i = 0; i < count; i++) {
        float factor = sweep->one_scale * sweep->many_scales[first + i] / output_scale;
        values[i] = (float)sums[i] * factor;
        zero_points[i] = zero_point;
    }

    char *target = (char *)output->data + sweep->output_start + first;
    rn_quant_round(target, output->dtype, values, zero_points, count);
}

void rn_quant_multiply(const rn_run *ctx, const rn_quant_sweep *sweep)
{
    bool is_scaled = rn_quant_is_scaled(ctx->op);
    int32_t span[RN_QUANT_SPAN];

    for (size_t first = 0; first < sweep->count; first += RN_QUANT_SPAN) {
        size_t count = RN_MIN(sweep->count - first, RN_QUANT_SPAN);
        int32_t *sums =
            is_scaled ? span : (int32_t *)ctx->outputs[0]->data + sweep->output_start + first;

        for (size_t i = 0; i < count; i++) {
            const int16_t *other = sweep->many + (first + i) * sweep->length;
            sums[i] = dot(sweep->one, other, sweep->length, sweep->bias);
        }
        if (is_scaled) {
            requantize(ctx, sweep, sums, first, count);
        }
    }
}

static size_t panel_size(const rn_quant_panels *panels)
{
    return rn_size_mul(panels->length, RN_QUANT_PANEL_LINES * sizeof(int16_t));
}

void rn_quant_plan_panels(rn_plan *ctx, rn_quant_panels *panels)
{
    panels->offset = rn_plan_thread_scratch(ctx, panel_size(panels));
}

typedef struct {
    const rn_run *ctx;
    const rn_quant_panels *panels;
    rn_quant_panel_fn *multiply;
    size_t across; /* the panels of one product */
} panel_job;

static void multiply_panels(void *context, size_t begin, size_t end, int thread)
{
    const panel_job *job = context;
    const rn_quant_panels *panels = job->panels;
    int16_t *panel =
        rn_thread_scratch(job->ctx->scratch + panels->offset, panel_size(panels), thread);

    for (size_t task = begin; task < end; task++) {
        size_t first = task % job->across * RN_QUANT_PANEL_LINES;
        size_t count = RN_MIN(panels->lines - first, RN_QUANT_PANEL_LINES);
        job->multiply(job->ctx, task / job->across, first, count, panel);
    }
}

void rn_quant_run_panels(const rn_run *ctx, const rn_quant_panels *panels,
                         rn_quant_panel_fn *multiply)
{
    panel_job job = {ctx, panels, multiply, rn_size_pieces(panels->lines, RN_QUANT_PANEL_LINES)};
    size_t work = panels->others * panels->length * RN_MIN(panels->lines, RN_QUANT_PANEL_LINES);
    rn_workers_for(ctx->machine->workers, panels->products * job.across,
                   rn_workers_grain(RN_QUANT_WORK_PER_THREAD, work), multiply_panels, &job);
}
