/*
 * Planning a region for the shapes of its inputs. Each node is inferred by the engine's own
 * operator, and what lies between the launches is laid out in one block by its lifetime, as on the
 * CPU.
 */
#include "devices/opencl/ops/registry.h"
#include "devices/opencl/plan/copy.h"
#include "devices/opencl/region/region.h"
#include "runtime/graph/propagate.h"

#include <math.h>
#include <string.h>

/* A storage that is a buffer of its own. */
static ocl_storage *storage_apart(ocl_plan *plan, cl_mem memory)
{
    ocl_storage *storage = ocl_plan_allocate(plan, 1, sizeof *storage);
    if (storage != NULL) {
        storage->memory = memory;
    }
    return storage;
}

static rn_status describe_input(ocl_runner *runner, int index, const rn_tensor *given)
{
    ocl_value *value = &runner->values[index];
    value->tensor = *given;
    value->tensor.data = NULL;
    value->storage = storage_apart(&runner->plan, NULL);

    if (runner->region->values[index].is_read_by_host) {
        value->tensor.data =
            rn_arena_copy(&runner->plan_arena, given->data, rn_tensor_bytes(given), 1);
        RN_TRY(value->tensor.data != NULL ? RN_OK : RN_FAIL_MEMORY());
    }
    return runner->plan.status;
}

static rn_status describe_values(ocl_runner *runner, const rn_device_operand *inputs)
{
    const rn_graph *graph = runner->region->graph;

    for (int i = 0; i < graph->value_count; i++) {
        const ocl_value_facts *facts = &runner->region->values[i];
        ocl_value *value = &runner->values[i];
        *value = (ocl_value){.last_use = facts->last_use};

        if (i < graph->input_count) {
            RN_TRY(describe_input(runner, i, &inputs[i].tensor));
        } else if (graph->values[i]->fact.data != NULL) {
            RN_TRY(rn_fact_to_tensor(&graph->values[i]->fact, &value->tensor));
            value->tensor.data = (void *)facts->contents;
        }
    }
    return RN_OK;
}

static ocl_value **list_values(ocl_runner *runner, rn_value *const *values, int count)
{
    ocl_value **list = ocl_plan_allocate(&runner->plan, (size_t)count, sizeof(ocl_value *));
    for (int i = 0; list != NULL && i < count; i++) {
        list[i] = values[i] != NULL ? &runner->values[values[i]->id] : NULL;
    }
    return list;
}

/* A value of the same shape, for another form of it. */
static ocl_value *value_like(ocl_plan *plan, const ocl_value *value)
{
    ocl_value *like = ocl_plan_allocate(plan, 1, sizeof *like);
    if (like != NULL) {
        like->tensor = value->tensor;
        like->tensor.data = NULL;
    }
    return like;
}

/* Has the node read the forms of its constants that were uploaded for it. */
static void take_constants(ocl_plan *plan, const ocl_node_facts *facts)
{
    for (int i = 0; i < plan->node->input_count && plan->status == RN_OK; i++) {
        const ocl_constant *constant = facts->constants[i];
        ocl_value *form = constant != NULL ? value_like(plan, plan->inputs[i]) : NULL;
        if (form != NULL) {
            form->tensor.dtype = constant->dtype;
            form->storage = storage_apart(plan, constant->buffer.memory);
            plan->inputs[i] = form;
        }
    }
}

/* What the kernels want in another order, and is no constant, is copied in each run. */
static void arrange_inputs(ocl_plan *plan, const ocl_node_facts *facts)
{
    for (int i = 0; i < plan->node->input_count && facts->kernels->arrange != NULL; i++) {
        ocl_value *given = plan->inputs[i];
        rn_region order;
        if (given != NULL && facts->constants[i] == NULL && rn_tensor_count(&given->tensor) > 0 &&
            facts->kernels->arrange(plan->node, i, &given->tensor, &order)) {
            plan->inputs[i] = value_like(plan, given);
            ocl_plan_rearrangement(plan, plan->inputs[i], given, order);
        }
    }
}

static rn_status infer_node(ocl_plan *plan, bool is_shape_work)
{
    rn_infer *ctx = plan->infer;
    RN_TRY(rn_infer_shapes(ctx));
    if (is_shape_work && ctx->outputs[0].data == NULL) {
        RN_TRY(rn_infer_contents(ctx));
    }
    if (is_shape_work && ctx->outputs[0].data == NULL && rn_infer_can_evaluate(ctx)) {
        RN_TRY(rn_infer_evaluate(ctx, &(double){INFINITY}));
    }

    for (int i = 0; i < ctx->output_count; i++) {
        const rn_fact *fact = &ctx->outputs[i];
        if (plan->outputs[i] == NULL) {
            continue;
        }
        if (!rn_fact_is_fixed(fact) || (is_shape_work && fact->data == NULL)) {
            return RN_FAIL(RN_UNSUPPORTED,
                           "its result cannot be planned ahead of a run on a device");
        }
        RN_TRY(rn_fact_to_tensor(fact, &plan->outputs[i]->tensor));
    }
    return RN_OK;
}

static bool has_elements(ocl_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && rn_tensor_count(&values[i]->tensor) > 0) {
            return true;
        }
    }
    return false;
}

/* Kernels and operators count in 32 bits. Even an empty tensor may have an axis that is too long.
 */
static rn_status check_sizes(ocl_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        size_t elements = 1;
        for (int axis = 0; values[i] != NULL && axis < values[i]->tensor.rank; axis++) {
            elements *= (size_t)RN_MAX(values[i]->tensor.shape[axis], 1);
        }
        RN_TRY(ocl_check_count(elements));
    }
    return RN_OK;
}

static rn_status add_launches(ocl_plan *plan, const ocl_node_facts *facts)
{
    const rn_node *node = plan->node;
    RN_TRY(infer_node(plan, facts->kernels == NULL));
    if (facts->kernels == NULL || !has_elements(plan->outputs, node->output_count)) {
        return RN_OK;
    }

    RN_TRY(check_sizes(plan->inputs, node->input_count));
    RN_TRY(check_sizes(plan->outputs, node->output_count));
    for (int i = 0; i < node->output_count; i++) {
        if (plan->outputs[i] != NULL) {
            plan->outputs[i]->tensor.data = NULL;
        }
    }

    arrange_inputs(plan, facts);
    RN_TRY(plan->status);
    facts->kernels->plan(plan);
    return plan->status;
}

static rn_status plan_node(ocl_runner *runner, const rn_node *node)
{
    ocl_plan *plan = &runner->plan;
    plan->node = node;
    plan->time = node->id;
    plan->flops = 0;
    plan->inputs = list_values(runner, node->inputs, node->input_count);
    plan->outputs = list_values(runner, node->outputs, node->output_count);
    take_constants(plan, &runner->region->nodes[node->id]);
    rn_plan tensors = ocl_engine_plan(plan);
    RN_TRY(plan->status);

    rn_infer ctx;
    rn_planner_begin(&runner->planner, node, tensors.inputs, &runner->plan_arena, &ctx);
    plan->infer = &ctx;
    rn_status status = add_launches(plan, &runner->region->nodes[node->id]);
    plan->infer = NULL;
    return status == RN_OK ? RN_OK : rn_infer_explain(&ctx, status);
}

/* An output that fills its storage is computed straight into its buffer, and any other is copied.
 */
static ocl_value *set_apart(ocl_plan *plan, ocl_value *value)
{
    ocl_storage *storage = value->storage;
    if (storage != NULL && storage->is_in_block &&
        storage->allotment.wanted.size == rn_tensor_bytes(&value->tensor)) {
        storage->is_in_block = false;
        return value;
    }

    ocl_value *copy = value_like(plan, value);
    if (copy != NULL) {
        copy->storage = storage_apart(plan, NULL);

        rn_region all = rn_region_of(&value->tensor);
        all.source = all.target;
        ocl_plan_copy(plan, copy, value, &all);
    }
    return copy;
}

static rn_status lay_out_block(ocl_runner *runner)
{
    ocl_plan *plan = &runner->plan;
    size_t count = 0;
    for (const ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        count += storage->is_in_block;
    }

    rn_allotment **allotments = ocl_plan_allocate(plan, count, sizeof(rn_allotment *));
    RN_TRY(plan->status);
    size_t left = count;
    for (ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        if (storage->is_in_block) {
            allotments[--left] = &storage->allotment;
        }
    }

    size_t size = rn_lay_out(allotments, count, runner->block.size);
    RN_TRY(size > 0 ? ocl_buffer_reserve(plan->device, CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS,
                                         size, &runner->block)
                    : RN_OK);
    for (ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        if (storage->is_in_block) {
            storage->memory = runner->block.memory;
            storage->offset = storage->allotment.wanted.offset;
        }
    }
    return RN_OK;
}

static rn_status upload_tables(ocl_runner *runner)
{
    ocl_plan *plan = &runner->plan;
    size_t size = 0;
    for (ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        if (storage->contents != NULL) {
            storage->offset = rn_size_round_up(size, sizeof(uint64_t));
            size = storage->offset + storage->allotment.wanted.size;
        }
    }

    char *tables = ocl_plan_allocate(plan, size, 1);
    RN_TRY(plan->status);
    for (const ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        if (storage->contents != NULL) {
            memcpy(tables + storage->offset, storage->contents, storage->allotment.wanted.size);
        }
    }

    ocl_buffer_release(plan->device, &runner->tables);
    RN_TRY(size > 0 ? ocl_buffer_create(plan->device, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
                                        size, tables, &runner->tables)
                    : RN_OK);
    for (ocl_storage *storage = plan->storages; storage != NULL; storage = storage->next) {
        storage->memory = storage->contents != NULL ? runner->tables.memory : storage->memory;
    }
    return RN_OK;
}

rn_status ocl_make_plan(ocl_runner *runner, const rn_device_operand *inputs)
{
    const rn_device_region *region = runner->region;
    const rn_graph *graph = region->graph;
    ocl_plan *plan = &runner->plan;

    rn_arena_reset(&runner->plan_arena);
    *plan = (ocl_plan){region->device, &region->machine, &runner->plan_arena,
                       .launches_end = &plan->launches};
    plan->fault =
        (ocl_value){{RN_U8, 1, NULL, {sizeof(ocl_fault)}}, .storage = storage_apart(plan, NULL)};

    RN_TRY(describe_values(runner, inputs));
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        RN_TRY(rn_node_is_settled(node) ? RN_OK : plan_node(runner, node));
    }

    plan->node = NULL;
    plan->time = graph->node_count;
    for (int i = 0; i < graph->sink->input_count; i++) {
        runner->outputs[i] = set_apart(plan, &runner->values[graph->sink->inputs[i]->id]);
    }

    RN_TRY(plan->status);
    RN_TRY(lay_out_block(runner));
    return upload_tables(runner);
}
