/* Uses the tensor library, and formulas of sizes. */
#include "expect.h"

static void compute(rn_scope *s)
{
    rn_tensor *x = rn_reshape(s, rn_range(s, RN_F32, 0, 6, 1), RN_INTS(2, -1));
    EXPECT(rn_shape(s, x).count == 2 && rn_size(s, x, -1) == 3);
    EXPECT(rn_get(s, x, RN_INTS(1, -1)) == 5);
    EXPECT_TEXT(rn_format(s, x), "[[0. 1. 2.]\n [3. 4. 5.]]");

    EXPECT_FLOATS(rn_mul(s, x, rn_number(s, 0.5)), 0, 0.5f, 1, 1.5f, 2, 2.5f);
    EXPECT_FLOATS(rn_matmul(s, x, rn_transpose(s, x, 0, 1)), 5, 14, 14, 50);
    EXPECT_FLOATS(rn_sum(s, x, RN_INTS(0), false), 3, 5, 7);
    EXPECT_FLOATS(rn_softmax(s, rn_ln(s, rn_linspace(s, RN_F32, 1, 3, 2)), -1), 0.25f, 0.75f);
    EXPECT_FLOATS(rn_masked_select(s, x, rn_greater(s, x, rn_integer(s, 3))), 4, 5);
    EXPECT_FLOATS(rn_item(s, rn_unbind(s, rn_flip(s, x, RN_ALL_AXES), 0), 0), 5, 4, 3);
    EXPECT_FLOATS(rn_slice(s, x, 1, -1, INT64_MIN, -2), 2, 0, 5, 3);
    EXPECT(rn_get_integer(s, rn_argmax(s, x, RN_ALL_AXES, false), RN_NO_INTS) == 5);

    EXPECT_FLOATS(rn_apply(s, "", "Clip", RN_TENSORS(x, NULL, rn_number(s, 2)), RN_NO_ATTRIBUTES),
                  0, 1, 2, 2, 2, 2);
    EXPECT_OK(rn_scope_status(s));
}

static void fail_and_go_on(rn_scope *s)
{
    rn_tensor *kept = NULL;
    EXPECT_OK(rn_scope_keep(s, rn_full(s, RN_F32, RN_INTS(2), 7), &kept));

    EXPECT(rn_add(s, kept, rn_ones(s, RN_I32, RN_INTS(2))) == NULL);
    EXPECT(rn_neg(s, kept) == NULL && rn_scope_status(s) == RN_BAD_INPUT);

    rn_scope_reset(s);
    EXPECT_FLOATS(rn_neg(s, kept), -7, -7);
    rn_tensor_free(kept);
}

static void use_formulas(void)
{
    rn_dims *dims = NULL;
    EXPECT_OK(rn_dims_create(&dims));

    rn_dim size = rn_dim_symbol(dims, "n");
    rn_dim twice = rn_dim_add(dims, size, size);
    EXPECT(rn_dim_equal(dims, rn_dim_floor_div(dims, twice, rn_dim_int(2)), size) == RN_YES);
    EXPECT(rn_dim_less_equal(dims, size, rn_dim_int(5)) == RN_UNKNOWN);

    int64_t value = 0;
    EXPECT(rn_dim_get_int(rn_dim_substitute(dims, twice, "n", rn_dim_int(21)), &value));
    EXPECT(value == 42);
    EXPECT_OK(rn_dims_status(dims));
    rn_dims_free(dims);
}

int main(void)
{
    rn_scope *s = NULL;
    EXPECT_OK(rn_scope_create(NULL, &s));
    compute(s);
    fail_and_go_on(s);
    rn_scope_free(s);

    use_formulas();
    return 0;
}
