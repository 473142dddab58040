/* Preparing a region: finding each node's kernels, and uploading each constant once. */
#include "devices/opencl/ops/registry.h"
#include "devices/opencl/region/region.h"

#include <string.h>

static void copy_in_order(char *target, const rn_tensor *source, const ocl_constant *form)
{
    size_t source_size = rn_dtype_size(source->dtype);
    size_t size = rn_dtype_size(form->dtype);

    rn_walk walk;
    rn_walk_init(&walk, form->order.shape, form->order.rank);
    rn_walk_add(&walk, form->order.source.strides);
    rn_walk_merge(&walk);

    rn_cursor row;
    size_t stride = (size_t)rn_walk_row_stride(&walk, 0) * source_size;
    for (rn_cursor_start(&row, &walk, 0, rn_walk_count(&walk)); row.length > 0;
         rn_cursor_next(&row)) {
        const char *element = (const char *)source->data + (size_t)row.offsets[0] * source_size;
        for (size_t i = 0; i < row.length; i++, element += stride) {
            if (form->dtype == RN_F32 && source->dtype == RN_F32) {
                memcpy(target + (row.position + i) * sizeof(float), element, sizeof(float));
            } else {
                rn_convert(target + (row.position + i) * size, form->dtype, element, source->dtype,
                           1);
            }
        }
    }
}

static rn_status upload(rn_device_region *region, const rn_tensor *source, ocl_constant *form)
{
    const cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    size_t count = rn_tensor_count(source);
    size_t size = count * rn_dtype_size(form->dtype);
    if (count == 0 || (form->dtype == source->dtype && form->order.rank == 0)) {
        return ocl_buffer_create(region->device, flags, size, source->data, &form->buffer);
    }

    char *changed = rn_allocate(&region->arena.allocator, size);
    if (changed == NULL) {
        return RN_FAIL_MEMORY();
    }

    if (form->order.rank > 0) {
        copy_in_order(changed, source, form);
    } else {
        rn_convert(changed, form->dtype, source->data, source->dtype, count);
    }

    rn_status status = ocl_buffer_create(region->device, flags, size, changed, &form->buffer);
    rn_release(&region->arena.allocator, changed);
    return status;
}

static bool is_same_form(const ocl_constant *one, const ocl_constant *other)
{
    return one->dtype == other->dtype && one->order.rank == other->order.rank &&
           memcmp(one->order.shape, other->order.shape, sizeof one->order.shape) == 0 &&
           memcmp(&one->order.source, &other->order.source, sizeof one->order.source) == 0;
}

static rn_status find_form(rn_device_region *region, const rn_node *node, int index,
                           const ocl_constant **found)
{
    const ocl_operator *kernels = region->nodes[node->id].kernels;
    const rn_value *value = node->inputs[index];
    rn_tensor source;
    RN_TRY(rn_fact_to_tensor(&value->fact, &source));

    ocl_constant **forms = &region->values[value->id].forms;
    ocl_constant wanted = {.dtype = ocl_widens_input(node, index) ? RN_F32 : source.dtype,
                           .next = *forms};
    if (kernels->arrange != NULL) {
        kernels->arrange(node, index, &source, &wanted.order);
    }

    for (*found = *forms; *found != NULL; *found = (*found)->next) {
        if (is_same_form(*found, &wanted)) {
            return RN_OK;
        }
    }

    ocl_constant *form = rn_arena_copy(&region->arena, &wanted, 1, sizeof wanted);
    if (form == NULL) {
        return RN_FAIL_MEMORY();
    }
    *forms = form;
    *found = form;
    return upload(region, &source, form);
}

/* The engine may free a constant's own data, which may also be unaligned. */
static rn_status keep_for_host(rn_device_region *region, const rn_value *value)
{
    ocl_value_facts *facts = &region->values[value->id];
    facts->is_read_by_host = true;
    if (value->fact.data == NULL || facts->contents != NULL) {
        return RN_OK;
    }

    facts->contents =
        rn_arena_copy(&region->arena, value->fact.data, rn_fact_bytes(&value->fact), 1);
    return facts->contents != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status prepare_input(rn_device_region *region, const rn_node *node, int index)
{
    const ocl_node_facts *facts = &region->nodes[node->id];
    const rn_value *value = node->inputs[index];
    region->values[value->id].last_use = node->id;

    if (facts->kernels == NULL) {
        bool reads_only_shapes = node->op->run == NULL && (node->op->flags & RN_OP_VIEW) == 0;
        return reads_only_shapes ? RN_OK : keep_for_host(region, value);
    }
    if (ocl_is_host_input(facts->kernels, index)) {
        return keep_for_host(region, value);
    }
    return value->fact.data != NULL ? find_form(region, node, index, &facts->constants[index])
                                    : RN_OK;
}

static rn_status prepare_node(rn_device_region *region, const rn_node *node, bool is_shape_work)
{
    ocl_node_facts *facts = &region->nodes[node->id];
    facts->kernels = is_shape_work ? NULL : ocl_find_operator(node->op);
    facts->constants =
        RN_ARENA_NEW(&region->arena, const ocl_constant *, (size_t)node->input_count);
    if (facts->constants == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < node->input_count; i++) {
        RN_TRY(node->inputs[i] != NULL ? prepare_input(region, node, i) : RN_OK);
    }
    return RN_OK;
}

static rn_status fill_region(rn_device_region *region, const rn_region_spec *spec)
{
    const rn_graph *graph = region->graph;
    region->values = RN_ARENA_NEW(&region->arena, ocl_value_facts, (size_t)graph->value_count);
    region->nodes = RN_ARENA_NEW(&region->arena, ocl_node_facts, (size_t)graph->node_count);
    if (region->values == NULL || region->nodes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        bool is_shape_work = spec->is_shape_work != NULL && spec->is_shape_work[node->id];
        RN_TRY(rn_node_is_settled(node) ? RN_OK : prepare_node(region, node, is_shape_work));
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        const rn_value *output = graph->sink->inputs[i];
        region->values[output->id].last_use = graph->node_count;
        RN_TRY(output->fact.data != NULL ? keep_for_host(region, output) : RN_OK);
    }
    return RN_OK;
}

rn_status ocl_prepare_region(const rn_device *device, const rn_region_spec *spec,
                             rn_device_region **region)
{
    if (spec->machine->operators.count != RN_ID_COUNT) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "librunnel-opencl was built from other sources than librunnel");
    }
    RN_TRY(ocl_device_open(ocl_device_of(device)));

    rn_device_region *made = rn_allocate(spec->allocator, sizeof *made);
    if (made == NULL) {
        return RN_FAIL_MEMORY();
    }

    *made = (rn_device_region){ocl_device_of(device), spec->graph, *spec->machine,
                               .arena.allocator = *spec->allocator};
    made->machine.workers = NULL;
    made->machine.operators.is_needed = NULL;

    rn_status status = fill_region(made, spec);
    if (status != RN_OK) {
        ocl_free_region(made);
        return status;
    }

    *region = made;
    return RN_OK;
}

void ocl_free_region(rn_device_region *region)
{
    for (int i = 0; region->values != NULL && i < region->graph->value_count; i++) {
        for (ocl_constant *form = region->values[i].forms; form != NULL; form = form->next) {
            ocl_buffer_release(region->device, &form->buffer);
        }
    }

    rn_allocator allocator = region->arena.allocator;
    rn_arena_release(&region->arena);
    rn_release(&allocator, region);
}
