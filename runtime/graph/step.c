/* Planning and running one call of an operator. */
#include "runtime/graph/step.h"

#include "runtime/graph/propagate.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

/* The tensors that the operator sees, inputs then outputs; a stand-in's data is in scratch. */
struct rn_widening {
    rn_tensor **seen;
    size_t *offsets;
};

/* The offset of an input that is packed, and so is never read. */
#define NOT_READ SIZE_MAX

size_t rn_plan_scratch(rn_plan *ctx, size_t size)
{
    size_t offset = rn_size_round_up(ctx->scratch_size, RN_ALIGNMENT);
    ctx->scratch_size = rn_size_add(offset, size);
    return offset;
}

static rn_tensor *operand(const rn_run *run, int index)
{
    return index < run->input_count ? (rn_tensor *)run->inputs[index]
                                    : run->outputs[index - run->input_count];
}

static rn_dtype computed_dtype(const rn_op *op, rn_dtype dtype)
{
    if (rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN) {
        return dtype;
    }
    return op->compute == RN_COMPUTE_DOUBLE && rn_dtype_is_float(dtype) ? RN_F64
                                                                        : rn_dtype_wide(dtype);
}

static bool needs_widening(const rn_run *run)
{
    if (run->op->compute == RN_COMPUTE_AS_IS) {
        return false;
    }

    for (int i = 0; i < run->input_count + run->output_count; i++) {
        const rn_tensor *tensor = operand(run, i);
        if (tensor != NULL && computed_dtype(run->op, tensor->dtype) != tensor->dtype) {
            return true;
        }
    }
    return false;
}

static rn_status plan_widening(rn_step *step, rn_plan *plan)
{
    int count = plan->input_count + plan->output_count;
    rn_widening *widening = RN_PLAN_NEW(plan, rn_widening, 1);
    rn_tensor *stand_ins = RN_PLAN_NEW(plan, rn_tensor, (size_t)count);
    rn_tensor **seen = RN_PLAN_NEW(plan, rn_tensor *, (size_t)count);
    size_t *offsets = RN_PLAN_NEW(plan, size_t, (size_t)count);
    if (widening == NULL || stand_ins == NULL || seen == NULL || offsets == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < count; i++) {
        seen[i] = operand(&step->run, i);
        if (seen[i] != NULL && computed_dtype(plan->op, seen[i]->dtype) != seen[i]->dtype) {
            stand_ins[i] = *seen[i];
            stand_ins[i].dtype = computed_dtype(plan->op, seen[i]->dtype);
            seen[i] = &stand_ins[i];
        }
    }

    *widening = (rn_widening){seen, offsets};
    step->widening = widening;
    plan->inputs = (const rn_tensor *const *)seen;
    plan->outputs = seen + plan->input_count;
    return RN_OK;
}

/* The stand-ins go after the operator's own scratch, which it takes to start at offset 0. */
static void place_stand_ins(const rn_step *step, rn_plan *plan)
{
    const rn_widening *widening = step->widening;

    for (int i = 0; i < plan->input_count + plan->output_count; i++) {
        if (widening->seen[i] != operand(&step->run, i)) {
            size_t size = rn_tensor_bytes(widening->seen[i]);
            bool is_packed = i < plan->input_count && rn_node_input_is_packed(step->run.node, i);
            widening->offsets[i] = is_packed ? NOT_READ : rn_plan_scratch(plan, size);
        }
    }
}

static bool all_outputs_are_empty(const rn_infer *inference, rn_tensor *const *outputs)
{
    for (int i = 0; i < inference->output_count; i++) {
        if (outputs[i] != NULL && rn_fact_count(&inference->outputs[i]) != 0) {
            return false;
        }
    }
    return true;
}

static bool is_text_to_read(const rn_run *run, int index)
{
    if (run->inputs[index] == NULL || run->inputs[index]->dtype != RN_STRING ||
        run->node->body_count > 0) {
        return false;
    }

    /* What a scatter writes into is not even looked at. */
    unsigned flags = rn_op_input(run->op, index)->flags;
    bool is_written_into = (flags & RN_IN_PLACE) != 0 && (run->op->flags & RN_OP_ELEMENTWISE) == 0;
    return (flags & RN_MOVED) == 0 && !is_written_into;
}

static rn_status plan_computation(rn_step *step, rn_infer *inference)
{
    rn_run *run = &step->run;
    rn_plan plan = {
        .op = run->op,
        .params = run->params,
        .prepared = run->prepared,
        .machine = run->machine,
        .inputs = run->inputs,
        .outputs = run->outputs,
        .input_count = run->input_count,
        .output_count = run->output_count,
        .infer = inference,
    };

    if (needs_widening(run)) {
        RN_TRY(plan_widening(step, &plan));
    }
    if (run->op->plan != NULL) {
        RN_TRY(run->op->plan(&plan));
    }

    if (step->widening != NULL) {
        step->kind = RN_STEP_WIDEN;
        place_stand_ins(step, &plan);
    } else if (plan.is_view || plan.is_join) {
        step->kind = plan.is_view ? RN_STEP_VIEW : RN_STEP_JOIN;
    }

    for (int i = 0; i < run->input_count; i++) {
        step->reads_text |= is_text_to_read(run, i);
    }

    run->plan = plan.plan;
    step->scratch_size = plan.scratch_size;
    step->view_offset = plan.view_offset;
    step->flops = plan.flops;
    return RN_OK;
}

rn_status rn_step_plan_described(rn_step *step, rn_infer *inference,
                                 const rn_step_operands *operands)
{
    *step = (rn_step){.kind = RN_STEP_COMPUTE};
    step->run = (rn_run){
        .op = inference->op,
        .params = inference->params,
        .prepared = inference->node->prepared,
        .machine = inference->machine,
        .inputs = operands->inputs,
        .outputs = operands->outputs,
        .input_count = inference->input_count,
        .output_count = inference->output_count,
        .node = inference->node,
        .services = operands->services,
    };

    if (all_outputs_are_empty(inference, operands->outputs)) {
        step->kind = RN_STEP_EMPTY;
        return RN_OK;
    }
    if ((inference->op->flags & RN_OP_VIEW) != 0) {
        step->kind = RN_STEP_VIEW;
        return RN_OK;
    }
    return plan_computation(step, inference);
}

static bool is_settled(const rn_infer *inference, rn_tensor *const *outputs)
{
    for (int i = 0; i < inference->output_count; i++) {
        if (outputs[i] != NULL && inference->outputs[i].data == NULL) {
            return false;
        }
    }
    return true;
}

static rn_status describe_output(const rn_fact *fact, bool keeps_data, rn_tensor *output)
{
    if (!rn_fact_is_fixed(fact)) {
        *output = (rn_tensor){.dtype = fact->dtype};
        return RN_OK;
    }

    RN_TRY(rn_fact_to_tensor(fact, output));
    output->data = keeps_data ? output->data : NULL;
    return RN_OK;
}

rn_status rn_step_plan(rn_step *step, rn_infer *inference, const rn_step_operands *operands)
{
    bool has_contents = is_settled(inference, operands->outputs);
    for (int i = 0; i < inference->output_count; i++) {
        if (operands->outputs[i] != NULL) {
            RN_TRY(describe_output(&inference->outputs[i], has_contents, operands->outputs[i]));
        }
    }

    if (has_contents) {
        *step = (rn_step){.kind = RN_STEP_SETTLED};
        return RN_OK;
    }
    return rn_step_plan_described(step, inference, operands);
}

static rn_status run_widened(const rn_step *step)
{
    const rn_widening *widening = step->widening;
    rn_run run = step->run;
    run.inputs = (const rn_tensor *const *)widening->seen;
    run.outputs = widening->seen + run.input_count;

    for (int i = 0; i < run.input_count + run.output_count; i++) {
        const rn_tensor *real = operand(&step->run, i);
        rn_tensor *wide = widening->seen[i];

        if (wide != real && widening->offsets[i] != NOT_READ) {
            wide->data = run.scratch + widening->offsets[i];
            if (i < run.input_count) {
                rn_convert(wide->data, wide->dtype, real->data, real->dtype, rn_tensor_count(real));
            }
        }
    }

    RN_TRY(run.op->run(&run));

    for (int i = 0; i < run.output_count; i++) {
        const rn_tensor *real = step->run.outputs[i];
        const rn_tensor *wide = run.outputs[i];
        if (wide != real) {
            rn_convert(real->data, real->dtype, wide->data, wide->dtype, rn_tensor_count(real));
        }
    }
    return RN_OK;
}

typedef struct {
    char *target;
    const char *source;
} byte_copy;

static void copy_bytes(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const byte_copy *job = context;
    memcpy(job->target + begin, job->source + begin, end - begin);
}

static void copy_unless_there(const rn_step *step, void *target, const void *source, size_t size)
{
    if (target != source) {
        byte_copy job = {target, source};
        rn_workers_for(step->run.machine->workers, size, RN_COPY_GRAIN_BYTES, copy_bytes, &job);
    }
}

static void run_view(const rn_step *step)
{
    const char *source = (const char *)step->run.inputs[0]->data + step->view_offset;

    for (int i = 0; i < step->run.output_count; i++) {
        const rn_tensor *output = step->run.outputs[i];
        if (output != NULL) {
            copy_unless_there(step, output->data, source, rn_tensor_bytes(output));
            source += rn_tensor_bytes(output);
        }
    }
}

static void run_join(const rn_step *step)
{
    char *target = step->run.outputs[0]->data;

    for (int i = 0; i < step->run.input_count; i++) {
        const rn_tensor *input = step->run.inputs[i];
        copy_unless_there(step, target, input->data, rn_tensor_bytes(input));
        target += rn_tensor_bytes(input);
    }
}

/* Elements only point at their text, so a small tensor can repeat far more than memory holds. */
static rn_status check_text(const rn_run *run)
{
    const size_t most_bytes = UINT32_MAX - 1; /* so that a 32-bit size that saturated is over it */

    for (int i = 0; i < run->input_count; i++) {
        if (!is_text_to_read(run, i)) {
            continue;
        }

        const rn_tensor *input = run->inputs[i];
        size_t bytes = rn_tensor_deep_bytes(input);
        if ((run->op->flags & RN_OP_ELEMENTWISE) != 0) {
            size_t repeats = rn_tensor_count(run->outputs[0]) / RN_MAX(rn_tensor_count(input), 1);
            bytes = rn_size_mul(bytes, repeats);
        }
        if (bytes > most_bytes) {
            return RN_FAIL(
                RN_LIMIT,
                "the strings of input %d, counting each repeat, are over the limit of 4 GiB", i);
        }
    }
    return RN_OK;
}

static rn_status run_by_kind(const rn_step *step)
{
    switch (step->kind) {
    case RN_STEP_COMPUTE:
        return step->run.op->run(&step->run);
    case RN_STEP_WIDEN:
        return run_widened(step);
    case RN_STEP_VIEW:
        run_view(step);
        return RN_OK;
    case RN_STEP_JOIN:
        run_join(step);
        return RN_OK;
    default:
        return RN_OK;
    }
}

static rn_status run_with_denormals(const rn_step *step)
{
    rn_float_mode streams_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = run_by_kind(step);
    rn_float_mode_leave(streams_mode);
    return status;
}

rn_status rn_step_run(const rn_step *step)
{
    if (step->reads_text) {
        RN_TRY(check_text(&step->run));
    }

    /* An operator that was stopped may have found fault with what it had not yet computed. */
    rn_status status =
        step->run.node->keeps_denormals ? run_with_denormals(step) : run_by_kind(step);
    RN_TRY(rn_workers_status(step->run.machine->workers));
    return status;
}

rn_status rn_step_explain(const rn_step *step, rn_status status)
{
    rn_fact facts[RN_INPUTS_SHOWN];
    const rn_fact *inputs[RN_INPUTS_SHOWN] = {0};
    rn_infer ctx = {.node = step->run.node, .inputs = inputs};
    ctx.input_count = RN_MIN(step->run.input_count, RN_INPUTS_SHOWN);

    for (int i = 0; i < ctx.input_count; i++) {
        if (step->run.inputs[i] != NULL) {
            rn_fact_from_tensor(&facts[i], step->run.inputs[i]);
            inputs[i] = &facts[i];
        }
    }
    return rn_infer_explain(&ctx, status);
}
