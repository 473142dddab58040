/* StringConcat: joins strings element by element, with broadcasting. */
#include "ops/elementwise/elementwise.h"
#include "runtime/tensor/indirect.h"
#include "runtime/tensor/walker.h"

static rn_status concat_infer(rn_infer *ctx)
{
    return rn_elementwise_infer_as(ctx, RN_STRING);
}

static rn_status join(rn_string left, rn_string right, rn_arena *store, rn_string *joined)
{
    size_t length = rn_size_add(left.length, right.length);
    char *bytes = RN_ARENA_NEW(store, char, length);
    if (bytes == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_string_write(rn_string_write(bytes, left), right);
    *joined = (rn_string){bytes, length};
    return RN_OK;
}

static rn_status concat_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];

    rn_walk walk;
    rn_walk_init(&walk, output->shape, output->rank);
    for (int i = 0; i < 2; i++) {
        rn_walk_add_broadcast(&walk, ctx->inputs[i]->shape, ctx->inputs[i]->rank);
    }
    rn_walk_merge(&walk);

    rn_cursor row;
    rn_cursor_start(&row, &walk, 0, rn_tensor_count(output));
    for (; row.length > 0; rn_cursor_next(&row)) {
        const rn_string *left = (const rn_string *)ctx->inputs[0]->data + row.offsets[0];
        const rn_string *right = (const rn_string *)ctx->inputs[1]->data + row.offsets[1];
        rn_string *joined = (rn_string *)output->data + row.position;

        for (int64_t i = 0; i < (int64_t)row.length; i++) {
            RN_TRY(join(left[i * rn_walk_row_stride(&walk, 0)],
                        right[i * rn_walk_row_stride(&walk, 1)], ctx->services->store, &joined[i]));
        }
    }
    return RN_OK;
}

/* It is not marked pure, since folding a chain of these could double a string at each node. */
const rn_op rn_op_string_concat = {
    .id = RN_ID(string_concat),
    .name = "StringConcat",
    .first_opset = 20,

    RN_OP_INPUTS({RN_SET(RN_STRING), 0}, {RN_SET(RN_STRING), 0}),
    .infer = concat_infer,
    .run = concat_run,
};
