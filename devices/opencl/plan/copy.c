/* Chooses among a view, a tiled transposition and a plain copy. */
#include "devices/opencl/plan/copy.h"

#include "devices/opencl/plan/shapes.h"

enum {
    SOURCE,
    TARGET,
};

enum {
    /* A tile of fewer rows or columns would leave most of its work items idle. */
    LEAST_TRANSPOSED = 8
};

const char *ocl_define_element(rn_dtype dtype)
{
    switch (rn_dtype_size(dtype)) {
    case sizeof(uint8_t):
        return "#define ELEMENT uchar";
    case sizeof(uint16_t):
        return "#define ELEMENT ushort";
    case sizeof(uint32_t):
        return "#define ELEMENT uint";
    default:
        return "#define ELEMENT ulong";
    }
}

static rn_walk walk_of(const rn_region *region)
{
    rn_walk walk;
    rn_walk_init(&walk, region->shape, region->rank);
    rn_walk_add(&walk, region->source.strides);
    rn_walk_add(&walk, region->target.strides);
    rn_walk_merge(&walk);
    return walk;
}

/* The axis along which the source's neighbours lie, if that crosses the target's; otherwise -1. */
static int find_crossing_axis(const rn_walk *walk)
{
    int last = walk->rank - 1;
    bool may_cross = walk->strides[TARGET][last] == 1 && walk->strides[SOURCE][last] > 1 &&
                     walk->shape[last] >= LEAST_TRANSPOSED;

    for (int axis = 0; may_cross && axis < last; axis++) {
        if (walk->strides[SOURCE][axis] == 1 && walk->shape[axis] >= LEAST_TRANSPOSED) {
            return axis;
        }
    }
    return -1;
}

void ocl_plan_copy(ocl_plan *plan, ocl_value *target, ocl_value *source, const rn_region *region)
{
    rn_walk walk = walk_of(region);
    if (plan->status != RN_OK || rn_walk_count(&walk) == 0) {
        return;
    }

    const char *element = ocl_define_element(target->tensor.dtype);
    ocl_copy job = {.input_start = (int)region->source.offset,
                    .output_start = (int)region->target.offset};
    int crossing = find_crossing_axis(&walk);
    if (crossing < 0) {
        ocl_value *table = ocl_walk_table(plan, &walk, &job.walk);
        ocl_add_launch(plan,
                       &(ocl_launch_spec){{"copy", element, .files = {"copy.cl"}},
                                          OCL_OPERANDS(source, table, target),
                                          OCL_ARGUMENTS(job),
                                          .groups = ocl_groups_for(plan, (size_t)job.walk.count)});
        return;
    }

    int last = walk.rank - 1;
    ocl_transpose turn = {job, (int)walk.shape[crossing], (int)walk.shape[last],
                          (int)walk.strides[SOURCE][last], (int)walk.strides[TARGET][crossing]};
    walk.shape[crossing] = 1;
    walk.shape[last] = 1;
    ocl_value *table = ocl_walk_table(plan, &walk, &turn.outer.walk);

    size_t tile = (size_t)OCL_TRANSPOSED_SIDES * (size_t)plan->device->side;
    size_t tiles =
        rn_size_pieces((size_t)turn.rows, tile) * rn_size_pieces((size_t)turn.columns, tile);
    ocl_add_launch(plan, &(ocl_launch_spec){{"transpose", element, .files = {"transpose.cl"}},
                                            OCL_OPERANDS(source, table, target),
                                            OCL_ARGUMENTS(turn),
                                            .groups = tiles * (size_t)turn.outer.walk.count});
}

void ocl_plan_rearrangement(ocl_plan *plan, ocl_value *target, ocl_value *source, rn_region region)
{
    region.target.offset = 0;
    rn_dense_strides(region.shape, region.rank, region.target.strides);

    rn_walk walk = walk_of(&region);
    if (plan->status == RN_OK && walk.rank == 1 && walk.strides[SOURCE][0] == 1) {
        ocl_view(plan, target, source, (size_t)region.source.offset);
    } else {
        ocl_plan_copy(plan, target, source, &region);
    }
}
