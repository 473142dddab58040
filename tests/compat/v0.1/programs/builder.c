/* Builds a model with weights, attributes, several outputs of a node and subgraphs, and runs it. */
#include "expect.h"

static rn_builder *branch(rn_builder *builder, const char *operation, const rn_wire *value)
{
    rn_builder *body = rn_builder_subgraph(builder);
    rn_builder_output(body, "result",
                      rn_builder_apply(body, "", operation, RN_WIRES(value), RN_NO_ATTRIBUTES));
    return body;
}

static rn_model *build(void)
{
    float weights[] = {1, 2, 3, 4};
    rn_tensor *matrix = NULL;
    rn_builder *b = NULL;
    EXPECT_OK(rn_tensor_wrap(RN_F32, (int64_t[]){2, 2}, 2, weights, &matrix));
    EXPECT_OK(rn_builder_create(NULL, &b));

    const rn_wire *x = rn_builder_input(b, "x", RN_F32, "[batch, 2]");
    const rn_wire *negates = rn_builder_input(b, "negates", RN_BOOL, "[]");
    const rn_wire *product = rn_builder_apply(
        b, "", "Gemm",
        RN_WIRES(x, rn_builder_constant(b, "w", matrix), rn_builder_scalar(b, RN_F32, 1)),
        RN_ATTRIBUTES(rn_int_attribute("transB", 1), rn_float_attribute("alpha", 2)));
    rn_tensor_free(matrix);

    const rn_wire *columns[2];
    rn_builder_apply_many(b, "", "Split", RN_WIRES(product, rn_builder_ints(b, RN_INTS(1, 1))),
                          RN_ATTRIBUTES(rn_int_attribute("axis", 1)), columns, 2);
    rn_attribute then = rn_graph_attribute("then_branch", branch(b, "Neg", columns[1]));
    rn_attribute otherwise = rn_graph_attribute("else_branch", branch(b, "Abs", columns[1]));

    rn_builder_output(b, "first", columns[0]);
    rn_builder_output(
        b, "second",
        rn_builder_apply(b, "", "If", RN_WIRES(negates), RN_ATTRIBUTES(then, otherwise)));
    rn_builder_set_metadata(b, "purpose", "building");

    rn_model *model = NULL;
    EXPECT_OK(rn_builder_finish(b, &model));
    rn_builder_free(b);
    return model;
}

static void a_failure_waits_for_the_finish(void)
{
    rn_builder *b = NULL;
    EXPECT_OK(rn_builder_create(NULL, &b));
    rn_builder_output(b, "y", rn_builder_apply(b, "", "Absent", RN_NO_WIRES, RN_NO_ATTRIBUTES));

    rn_model *model = NULL;
    EXPECT(rn_builder_finish(b, &model) == RN_UNSUPPORTED && model == NULL);
    rn_builder_free(b);
}

int main(void)
{
    rn_model *model = build();
    EXPECT_TEXT(rn_model_metadata(model, "purpose"), "building");

    const float x[] = {1, 1, 0, 2};
    const bool negates = true;
    rn_session *session = NULL;
    EXPECT_OK(rn_session_create(model, &session));
    EXPECT_OK(rn_session_bind(session, "x", RN_F32, (int64_t[]){2, 2}, 2, x));
    EXPECT_OK(rn_session_bind(session, "negates", RN_BOOL, NULL, 0, &negates));
    EXPECT_OK(rn_session_run(session));

    /* The products with the transposed weights are 3 7 and 4 8. */
    EXPECT_FLOATS(rn_session_output(session, "first"), 7, 9);
    EXPECT_FLOATS(rn_session_output(session, "second"), -15, -17);

    rn_session_free(session);
    rn_model_free(model);
    a_failure_waits_for_the_finish();
    return 0;
}
