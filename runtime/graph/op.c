/* Checking a node against its operator's signature. */
#include "runtime/graph/op.h"

static const rn_input_spec any_tensor = {RN_ANY_TENSOR, 0};

static int table_size(const rn_op *op)
{
    return op->inputs != NULL ? op->input_count : 1;
}

const rn_input_spec *rn_op_input(const rn_op *op, int index)
{
    const rn_input_spec *table = op->inputs != NULL ? op->inputs : &any_tensor;
    int size = table_size(op);

    if (index < size) {
        return &table[index];
    }
    return size > 0 && (table[size - 1].flags & RN_VARIADIC) != 0 ? &table[size - 1] : NULL;
}

int rn_op_input_slots(const rn_op *op)
{
    int size = table_size(op);
    return rn_op_input(op, size) != NULL ? size - 1 : size;
}

bool rn_op_output_is_optional(const rn_op *op, int index)
{
    return index > 0 && op->max_outputs != RN_ANY_COUNT;
}

rn_status rn_op_check_arity(const rn_op *op, struct rn_value *const *inputs, int input_count,
                            int output_count)
{
    for (int i = 0; i < RN_MAX(input_count, table_size(op)); i++) {
        const rn_input_spec *spec = rn_op_input(op, i);
        bool is_given = i < input_count && inputs[i] != NULL;

        if (spec == NULL || (spec->flags & RN_FUSED) != 0) {
            if (is_given || (spec == NULL && i < input_count)) {
                return RN_FAIL(RN_INVALID_MODEL, "it has %d inputs, which is too many",
                               input_count);
            }
        } else if (!is_given && (spec->flags & RN_OPTIONAL) == 0) {
            return RN_FAIL(RN_INVALID_MODEL, "input %d is missing", i);
        }
    }

    if (output_count < 1 || output_count > RN_MAX(op->max_outputs, 1)) {
        return RN_FAIL(RN_INVALID_MODEL, "it cannot have %d outputs", output_count);
    }
    return RN_OK;
}

rn_status rn_op_parse(const rn_op *op, const rn_attr *attrs, size_t count, rn_arena *arena,
                      void **params)
{
    *params = rn_arena_allocate(arena, 1, op->params_size);
    if (*params == NULL) {
        return RN_FAIL_MEMORY();
    }
    return op->parse != NULL ? op->parse(attrs, count, arena, *params)
                             : rn_attrs_parse(op->attrs, attrs, count, *params);
}

rn_status rn_op_check_dtypes(const rn_infer *ctx)
{
    rn_dtype shared = RN_DTYPE_UNKNOWN;

    for (int i = 0; i < ctx->input_count; i++) {
        const rn_input_spec *spec = rn_op_input(ctx->op, i);
        rn_dtype dtype = ctx->inputs[i] != NULL ? ctx->inputs[i]->dtype : RN_DTYPE_UNKNOWN;
        if (dtype == RN_DTYPE_UNKNOWN) {
            continue;
        }

        if ((spec->dtypes & RN_SET(dtype)) == 0) {
            return RN_FAIL(RN_UNSUPPORTED, "input %d cannot be %s", i, rn_dtype_name(dtype));
        }
        if ((spec->flags & RN_WEIGHTS) != 0 && ctx->inputs[i]->data != NULL && shared == RN_F32) {
            dtype = rn_dtype_wide(dtype);
        }
        if ((spec->flags & RN_SAME_DTYPE) != 0) {
            RN_REQUIRE(ctx, shared == RN_DTYPE_UNKNOWN || shared == dtype,
                       "input %d is %s, but must be %s like the inputs before it", i,
                       rn_dtype_name(dtype), rn_dtype_name(shared));
            shared = dtype;
        }
    }
    return RN_OK;
}
