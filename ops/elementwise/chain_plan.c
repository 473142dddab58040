/* The driver of all elementwise operators: plans a chain's blocks and buffers, and runs it. */
#include "ops/elementwise/chain_plan.h"

#include "ops/elementwise/source.h"

/* The fewest additions that are worth handing to another thread. */
enum {
    THREAD_GRAIN = 16 * 1024
};

typedef struct {
    rn_function_link link;
    rn_block_fn *compute;
    size_t buffer; /* for its result, as an offset in a thread's workspace */
    int last_reader;
} planned_link;

typedef struct {
    rn_block_source *sources;
    planned_link *links;
    int link_count;

    rn_dtype operand_dtype;
    rn_dtype result_dtype; /* narrowed from the last link's buffer, if it is not the output's */
    size_t output_element_size;

    size_t count;
    size_t block_length;
    size_t span; /* no block crosses a multiple of this */
    size_t grain;
    bool is_threaded;

    /* Each thread has a view for every input and link, and then the buffers. */
    size_t workspace_size;
    size_t workspaces;
} chain;

static rn_block_fn *block_function(const rn_elementwise *function, rn_dtype dtype)
{
    if (function->any_dtype != NULL) {
        return function->any_dtype;
    }

    switch (dtype) {
    case RN_BOOL:
        return function->truth;
    case RN_STRING:
        return function->string;
    case RN_I32:
        return function->i32;
    case RN_F64:
        return function->f64;
    case RN_I64:
        return function->i64;
    case RN_U64:
        return function->u64 != NULL ? function->u64 : function->i64;
    default:
        return function->f32;
    }
}

static size_t add_to_workspace(chain *plan, size_t size)
{
    size_t offset = plan->workspace_size;
    plan->workspace_size += rn_size_round_up(size, RN_ALIGNMENT);
    return offset;
}

static size_t add_buffer(chain *plan, rn_dtype dtype)
{
    return add_to_workspace(plan, RN_MIN(plan->count, RN_BLOCK_CAPACITY) * rn_dtype_size(dtype));
}

static rn_status plan_sources(rn_plan *ctx, chain *plan, rn_dtype dtype)
{
    bool has_numbers = false;
    for (int i = 0; i < ctx->input_count; i++) {
        has_numbers |= ctx->inputs[i] != NULL && ctx->inputs[i]->dtype != RN_BOOL;
    }

    for (int i = 0; i < ctx->input_count; i++) {
        const rn_tensor *input = ctx->inputs[i];
        rn_block_source *source = &plan->sources[i];
        bool is_condition = has_numbers && input != NULL && input->dtype == RN_BOOL;
        RN_TRY(rn_block_source_plan(source, ctx, input, is_condition ? RN_BOOL : dtype));

        if (source->layout == RN_LAYOUT_SHORT_ROWS) {
            source->spread_buffer = add_buffer(plan, source->stored);
        }
        if (source->stored != source->computed) {
            source->converted_buffer = add_buffer(plan, source->computed);
        }
    }
    return RN_OK;
}

/* Takes over the buffer of a recent link whose result has been read for the last time. */
static size_t result_buffer(chain *plan, int index, rn_dtype dtype)
{
    for (int i = index - 1; i >= 0; i--) {
        planned_link *earlier = &plan->links[i];
        if (earlier->last_reader < index) {
            earlier->last_reader = INT_MAX;
            return earlier->buffer;
        }
    }
    return add_buffer(plan, dtype);
}

static void plan_links(const rn_plan *ctx, chain *plan, const rn_function_link *links,
                       rn_dtype dtype)
{
    for (int i = 0; i < plan->link_count; i++) {
        plan->links[i].link = links[i];
        plan->links[i].compute = block_function(links[i].function, dtype);

        for (int j = 0; j < links[i].operand_count; j++) {
            if (links[i].operands[j] >= ctx->input_count) {
                plan->links[links[i].operands[j] - ctx->input_count].last_reader = i;
            }
        }
    }

    bool is_narrowed = plan->result_dtype != ctx->outputs[0]->dtype;
    for (int i = 0; i < plan->link_count - !is_narrowed; i++) {
        plan->links[i].buffer = result_buffer(plan, i, dtype);
    }
}

/* Rows and periods are all products of the output's last sizes, so each divides the longer ones. */
static void plan_blocks(const rn_plan *ctx, chain *plan, bool has_buffers)
{
    size_t unit = 1;
    plan->span = plan->count;
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_block_source *source = &plan->sources[i];
        if (source->layout == RN_LAYOUT_LONG_ROWS) {
            plan->span = RN_MIN(plan->span, source->row_length);
        } else if (source->layout == RN_LAYOUT_SHORT_ROWS) {
            /* A block of whole periods, once spread out, serves for all the others. */
            bool fits = source->period <= RN_BLOCK_CAPACITY;
            unit = RN_MAX(unit, fits ? source->period : source->row_length);
        }
    }

    size_t whole_units = RN_BLOCK_CAPACITY / unit * unit;
    plan->block_length = has_buffers ? whole_units : plan->count;

    size_t cost = 0;
    for (int i = 0; i < plan->link_count; i++) {
        cost += (size_t)1 << plan->links[i].link.function->cost;
    }
    plan->grain = rn_size_round_up(rn_size_pieces(THREAD_GRAIN, RN_MAX(cost, 1)), whole_units);
    plan->is_threaded = plan->count / 2 >= plan->grain;
}

rn_status rn_chain_plan(rn_plan *ctx, const rn_function_link *links, int link_count, rn_dtype dtype)
{
    chain *plan = RN_PLAN_NEW(ctx, chain, 1);
    rn_block_source *sources = RN_PLAN_NEW(ctx, rn_block_source, (size_t)ctx->input_count);
    planned_link *planned = RN_PLAN_NEW(ctx, planned_link, (size_t)link_count);
    if (plan == NULL || sources == NULL || planned == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_tensor *output = ctx->outputs[0];
    *plan = (chain){
        .sources = sources,
        .links = planned,
        .link_count = link_count,
        .operand_dtype = dtype,
        .result_dtype = links[link_count - 1].function->gives_bool ? RN_BOOL : dtype,
        .output_element_size = rn_dtype_size(output->dtype),
        .count = rn_tensor_count(output),
    };

    add_to_workspace(plan, (size_t)(ctx->input_count + link_count) * sizeof(rn_block_view));
    size_t views_size = plan->workspace_size;

    RN_TRY(plan_sources(ctx, plan, dtype));
    plan_links(ctx, plan, links, dtype);
    plan_blocks(ctx, plan, plan->workspace_size > views_size);

    /* Whether an input is spread out depends on the shapes, and the scratch must not. */
    for (int i = 0; i < ctx->input_count; i++) {
        if (ctx->inputs[i] != NULL && sources[i].layout != RN_LAYOUT_SHORT_ROWS) {
            add_buffer(plan, sources[i].stored);
        }
    }

    size_t threads = plan->is_threaded ? (size_t)rn_workers_count(ctx->machine->workers) : 1;
    plan->workspaces = rn_plan_scratch(ctx, rn_size_mul(threads, plan->workspace_size));
    ctx->flops = (double)plan->count * link_count;
    ctx->plan = plan;
    return RN_OK;
}

/* Returns the result as an operand. When every operand is uniform, so is the result. */
static rn_elements run_link(const rn_run *ctx, const planned_link *planned,
                            const rn_block_view *views, void *output, size_t count)
{
    const chain *plan = ctx->plan;
    rn_block block = {
        .function = planned->link.function,
        .params = planned->link.params,
        .kernels = ctx->machine->kernels,
        .dtype = plan->operand_dtype,
        .output = output,
    };

    size_t step = 0;
    for (int i = 0; i < planned->link.operand_count; i++) {
        if (planned->link.operands[i] != RN_NO_OPERAND) {
            block.operands[i] = views[planned->link.operands[i]].operand;
            step |= block.operands[i].step;
        }
    }

    block.count = step ? count : 1;
    planned->compute(&block);
    return (rn_elements){output, step};
}

static void run_block(const rn_run *ctx, char *workspace, size_t position, size_t count)
{
    const chain *plan = ctx->plan;
    rn_block_view *views = (rn_block_view *)workspace;

    for (int i = 0; i < ctx->input_count; i++) {
        const char *data = ctx->inputs[i] != NULL ? ctx->inputs[i]->data : NULL;
        rn_block_source_read(&plan->sources[i], data, position, count, workspace, &views[i]);
    }

    const planned_link *last = &plan->links[plan->link_count - 1];
    rn_block_view *result = views + ctx->input_count;
    for (const planned_link *link = plan->links; link < last; link++, result++) {
        result->operand = run_link(ctx, link, views, workspace + link->buffer, count);
    }

    /* Only now is the output written, so it may be the memory of any input. */
    const rn_tensor *output = ctx->outputs[0];
    char *target = (char *)output->data + position * plan->output_element_size;
    if (plan->result_dtype == output->dtype) {
        run_link(ctx, last, views, target, count);
    } else {
        run_link(ctx, last, views, workspace + last->buffer, count);
        rn_convert(target, output->dtype, workspace + last->buffer, plan->result_dtype, count);
    }
}

static void run_range(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const chain *plan = ctx->plan;
    char *workspace = ctx->scratch + plan->workspaces + (size_t)thread * plan->workspace_size;

    for (int i = 0; i < ctx->input_count; i++) {
        ((rn_block_view *)workspace)[i].held_count = 0;
    }

    size_t span_end = begin == 0 ? plan->span : rn_size_round_up(begin + 1, plan->span);
    for (size_t position = begin; position < end;) {
        size_t count = RN_MIN(plan->block_length, RN_MIN(end, span_end) - position);
        run_block(ctx, workspace, position, count);

        position += count;
        span_end += position == span_end ? plan->span : 0;
    }
}

rn_status rn_elementwise_run(const rn_run *ctx)
{
    const chain *plan = ctx->plan;
    if (plan->is_threaded) {
        rn_workers_for(ctx->machine->workers, plan->count, plan->grain, run_range, (void *)ctx);
    } else {
        run_range((void *)ctx, 0, plan->count, 0);
    }
    return RN_OK;
}
