/* Carrying values from turn to turn. */
#include "ops/control/carry.h"

#include "ops/control/body.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

bool rn_body_passes_on(const rn_node *node, int input, int output)
{
    const rn_graph *body = node->bodies[0];
    const rn_value *value = body->sink->inputs[output];
    while (value->producer != NULL && value->producer->op->id == RN_ID(identity)) {
        value = value->producer->inputs[0];
    }
    return value == body->inputs[input];
}

static rn_status move_home(const rn_run *ctx, rn_carried *carried, const rn_tensor *source)
{
    /* What has grown is likely to be appended to again, and so is any sequence. */
    size_t size = rn_tensor_bytes(source);
    if (size > carried->spare.capacity || carried->spare.data == NULL) {
        bool may_grow =
            size > rn_tensor_bytes(&carried->tensor) || source->dtype == RN_DTYPE_SEQUENCE;
        RN_TRY(rn_run_grow(ctx, &carried->spare, 0, may_grow ? rn_size_mul(size, 2) : size));
    }

    rn_buffer target = carried->spare;
    carried->spare = carried->home;
    carried->home = target;

    carried->tensor = *source;
    carried->tensor.data = memcpy(target.data, source->data, size);
    return RN_OK;
}

rn_status rn_carried_start(const rn_run *ctx, rn_carried *carried, const rn_tensor *initial,
                           size_t room)
{
    carried->tensor = *initial;
    if (room > 0) {
        carried->home = (rn_buffer){initial->data, room};
    }
    return room > 0 || carried->is_invariant ? RN_OK : move_home(ctx, carried, initial);
}

rn_status rn_carried_update(const rn_run *ctx, rn_carried *carried, const rn_tensor *result)
{
    if (carried->is_invariant) {
        return RN_OK;
    }
    if (result->data != carried->home.data) {
        return move_home(ctx, carried, result);
    }

    carried->tensor = *result;
    return RN_OK;
}
