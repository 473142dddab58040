/* Working out the contents of outputs ahead of a run, through the operators' own code. */
#include "runtime/graph/propagate.h"
#include "runtime/graph/step.h"
#include "runtime/tensor/indirect.h"

#include <math.h>
#include <string.h>

bool rn_infer_can_evaluate(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *input = ctx->inputs[i];
        if (input != NULL && input->data == NULL && rn_fact_count(input) != 0) {
            return false;
        }
    }
    for (int i = 0; i < ctx->output_count; i++) {
        if (!rn_fact_is_fixed(&ctx->outputs[i])) {
            return false;
        }

        /* What these point at must last for the whole run, and a body's plan may not. */
        if (!ctx->is_loading && rn_dtype_is_indirect(ctx->outputs[i].dtype)) {
            return false;
        }
    }
    return (ctx->op->flags & (RN_OP_PURE | RN_OP_UNMEASURED)) == RN_OP_PURE && ctx->op->run != NULL;
}

static rn_status tensor_for_input(const rn_infer *ctx, int index, rn_arena *work, rn_tensor *tensor)
{
    RN_TRY(rn_fact_to_tensor(ctx->inputs[index], tensor));

    bool may_be_unaligned = (rn_op_input(ctx->op, index)->flags & RN_UNALIGNED) != 0;
    if (tensor->data == NULL ||
        (!may_be_unaligned && !rn_is_aligned(tensor->data, tensor->dtype))) {
        tensor->data = rn_arena_copy(work, tensor->data, rn_tensor_bytes(tensor), 1);
    }
    return tensor->data != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static void *allocate_result(const rn_run *ctx, int output, size_t size)
{
    (void)output;
    return rn_arena_allocate_loose(ctx->services->store, size);
}

/* The results go to the context's arena, and all else to `work`. */
static rn_status evaluate(rn_infer *ctx, rn_arena *work, double *flops_left)
{
    size_t count = (size_t)ctx->input_count + (size_t)ctx->output_count;
    rn_tensor *tensors = RN_ARENA_NEW(work, rn_tensor, count);
    rn_tensor **inputs = RN_ARENA_NEW(work, rn_tensor *, count);
    if (tensors == NULL || inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor **outputs = inputs + ctx->input_count;
    for (int i = 0; i < ctx->input_count; i++) {
        if (ctx->inputs[i] != NULL) {
            inputs[i] = &tensors[i];
            RN_TRY(tensor_for_input(ctx, i, work, inputs[i]));
        }
    }
    for (int i = 0; i < ctx->output_count; i++) {
        outputs[i] = &tensors[ctx->input_count + i];
    }

    rn_infer planning = *ctx;
    planning.arena = work;

    rn_services services = {.allocate = allocate_result, .work = work, .store = ctx->arena};
    rn_step_operands operands = {(const rn_tensor *const *)inputs, outputs, &services};
    rn_step step;
    RN_TRY(rn_step_plan(&step, &planning, &operands));
    if (step.kind == RN_STEP_SETTLED || step.flops > *flops_left) {
        return RN_OK;
    }

    *flops_left -= step.flops;
    RN_TRY(rn_step_run_once(&step, ctx->outputs));

    for (int i = 0; i < ctx->output_count; i++) {
        ctx->outputs[i].data = outputs[i]->data;
        ctx->outputs[i].values = NULL;
    }
    return RN_OK;
}

rn_status rn_infer_evaluate(rn_infer *ctx, double *flops_left)
{
    /* A plan's arena is reused and must not allocate again, but a model's is for keeping. */
    if (!ctx->is_loading) {
        return evaluate(ctx, ctx->arena, flops_left);
    }

    rn_arena work = {.allocator = ctx->arena->allocator};
    rn_status status = evaluate(ctx, &work, flops_left);
    rn_arena_release(&work);
    return status;
}

/* Attributes or long strings can make a call on few elements long. */
enum {
    SMALL_CALL_FLOPS = 1 << 16,
    SMALL_BYTES = 1 << 16,
};

static bool is_small(const rn_fact *fact)
{
    int64_t count = rn_fact_count(fact);
    return count >= 0 && count <= RN_SMALL_COUNT && rn_fact_bytes_read(fact) <= SMALL_BYTES;
}

static bool is_small_call(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->input_count; i++) {
        if (ctx->inputs[i] != NULL && !is_small(ctx->inputs[i])) {
            return false;
        }
    }
    for (int i = 0; i < ctx->output_count; i++) {
        if (!is_small(&ctx->outputs[i])) {
            return false;
        }
    }
    return true;
}

static bool is_moved(const rn_infer *ctx, int index)
{
    return ctx->inputs[index] != NULL && (rn_op_input(ctx->op, index)->flags & RN_MOVED) != 0;
}

static bool moves_formulas(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->input_count; i++) {
        if (is_moved(ctx, i) && ctx->inputs[i]->values != NULL) {
            return true;
        }
    }
    return false;
}

/* The formulas of a call's moved inputs. Entry 0 is the zero that an operator may fill in. */
enum {
    MOST_FORMULAS = 2 * RN_SMALL_COUNT
};

typedef struct {
    rn_dim formulas[MOST_FORMULAS];
    int64_t numbers[MOST_FORMULAS];
    int64_t count;
} formula_table;

/* Makes `input` a tensor of indices into the table. False when an element cannot go there. */
static bool number_elements(rn_infer *ctx, formula_table *table, rn_fact *input)
{
    int64_t first = table->count;
    int64_t count = rn_fact_count(input);
    bool is_unknown = input->data == NULL && input->values == NULL;
    if (first + count > MOST_FORMULAS || (is_unknown && !rn_dtype_is_integer(input->dtype))) {
        return false;
    }

    for (int64_t i = 0; i < count; i++, table->count++) {
        table->numbers[first + i] = first + i;
        if (is_unknown) {
            table->formulas[first + i] = rn_dim_opaque_int(ctx->dims);
        } else if (!rn_fact_value(input, i, &table->formulas[first + i])) {
            return false;
        }
    }

    input->dtype = RN_I64;
    input->data = &table->numbers[first];
    input->values = NULL;
    return true;
}

/* Runs the operator on indices in place of formulas, and looks up the indices that come out. */
static rn_status follow_formulas(rn_infer *ctx, rn_arena *work)
{
    rn_fact *facts = RN_ARENA_NEW(work, rn_fact, (size_t)(ctx->input_count + ctx->output_count));
    const rn_fact **inputs =
        rn_arena_copy(work, ctx->inputs, (size_t)ctx->input_count, sizeof *inputs);
    formula_table *table = RN_ARENA_NEW(work, formula_table, 1);
    if (facts == NULL || inputs == NULL || table == NULL) {
        return RN_FAIL_MEMORY();
    }

    table->count = 1;
    for (int i = 0; i < ctx->input_count; i++) {
        if (is_moved(ctx, i)) {
            facts[i] = *ctx->inputs[i];
            inputs[i] = &facts[i];
            if (!number_elements(ctx, table, &facts[i])) {
                return RN_OK;
            }
        }
    }

    rn_infer numbered = *ctx;
    numbered.inputs = inputs;
    numbered.outputs = facts + ctx->input_count;
    numbered.arena = work;
    RN_TRY(rn_infer_shapes(&numbered));
    if (!rn_infer_can_evaluate(&numbered)) {
        return RN_OK;
    }
    RN_TRY(evaluate(&numbered, work, &(double){INFINITY}));

    for (int i = 0; i < ctx->output_count; i++) {
        rn_dim values[RN_SMALL_COUNT];
        for (int64_t j = 0; j < rn_fact_count(&ctx->outputs[i]); j++) {
            values[j] = table->formulas[rn_fact_int(&numbered.outputs[i], j)];
        }
        RN_TRY(rn_infer_output_values(ctx, i, values));
    }
    return RN_OK;
}

rn_status rn_infer_contents(rn_infer *ctx)
{
    rn_fact *output = &ctx->outputs[0];
    if (output->data != NULL || output->values != NULL || !rn_fact_is_fixed(output)) {
        return RN_OK;
    }

    if ((ctx->op->flags & RN_OP_VIEW) != 0) {
        /* A view whose axes only a run gives is taken to be a scalar if it has none, fit or not. */
        if (rn_fact_count(output) == rn_fact_count(ctx->inputs[0])) {
            output->data = ctx->inputs[0]->data;
            output->values = ctx->inputs[0]->values;
        }
        return RN_OK;
    }

    if (!is_small_call(ctx)) {
        return RN_OK;
    }
    if (rn_infer_can_evaluate(ctx)) {
        return rn_infer_evaluate(ctx, &(double){SMALL_CALL_FLOPS});
    }

    rn_arena work = {.allocator = ctx->arena->allocator};
    rn_status status = moves_formulas(ctx) ? follow_formulas(ctx, &work) : RN_OK;
    rn_arena_release(&work);
    return status;
}
