/*
 * Tensors on a real driver, in the tensor library and in sessions. Each operator and dtype is a
 * program to build, so these use few.
 */
#include "tests/support/building.h"
#include "tests/support/harness.h"

#include <string.h>

static const rn_device *device(void)
{
    const rn_device *found = NULL;
    REQUIRE_OK(rn_device_find("opencl", &found));
    return found;
}

/* [[0, 1, 2], [3, 4, 5]] */
static rn_tensor *counting(rn_scope *s)
{
    return rn_to(s, rn_reshape(s, rn_range(s, RN_I64, 0, 6, 1), RN_INTS(2, 3)), device(), RN_F32);
}

static void check_refusal(rn_scope *s, const void *result, rn_status status, const char *fragment)
{
    REQUIRE(result == NULL);
    CHECK_FAILS(rn_scope_status(s), status, fragment);
    rn_scope_reset(s);
}

static void a_tensor_moves_both_ways_and_changes_its_dtype(void)
{
    double numbers[] = {1.5, -2.5, 300};
    rn_tensor *tensors[5] = {NULL};
    REQUIRE_OK(rn_tensor_wrap(RN_F64, (int64_t[]){3}, 1, numbers, &tensors[0]));
    REQUIRE_OK(rn_tensor_copy_to(tensors[0], device(), RN_F16, &tensors[1]));
    REQUIRE_OK(rn_tensor_convert(tensors[1], RN_I16, &tensors[2]));
    REQUIRE_OK(rn_tensor_clone(tensors[2], &tensors[3]));
    REQUIRE_OK(rn_tensor_copy_to(tensors[3], NULL, RN_I32, &tensors[4]));

    REQUIRE(rn_tensor_device(tensors[3]) == device() && rn_tensor_data(tensors[3]) == NULL);
    REQUIRE(rn_tensor_device(tensors[4]) == NULL);
    REQUIRE(memcmp(rn_tensor_data(tensors[4]), (int32_t[]){1, -2, 300}, 3 * sizeof(int32_t)) == 0);
    for (size_t i = 0; i < 5; i++) {
        rn_tensor_free(tensors[i]);
    }
}

static void results_lie_where_their_operands_do(void)
{
    rn_scope *s = test_scope(NULL);
    rn_tensor *x = counting(s);
    rn_tensor *ones = rn_full_on(s, device(), RN_F32, RN_INTS(3), 1);
    rn_tensor *sums = rn_add(s, rn_add(s, x, ones), rn_number(s, 10));

    CHECK_PRINTS(s, sums, "[[11. 12. 13.]\n [14. 15. 16.]]");
    CHECK_PRINTS(s, rn_matmul(s, x, rn_transpose(s, x, 0, 1)), "[[ 5. 14.]\n [14. 50.]]");
    CHECK_PRINTS(s, rn_mean(s, x, RN_INTS(1), false), "[1. 4.]");
    CHECK_PRINTS(s, rn_argmax(s, x, RN_ALL_AXES, false), "5");
    CHECK_PRINTS(s, rn_narrow(s, x, 0, 1, 1), "[[3. 4. 5.]]");
    CHECK_PRINTS(s, rn_sum(s, rn_narrow(s, x, 0, 1, 0), RN_INTS(0), false), "[0. 0. 0.]");
    REQUIRE(rn_tensor_device(sums) == device() &&
            rn_tensor_device(rn_zeros_like(s, x)) == device());
    rn_scope_free(s);
}

static void elements_are_read_and_changed_where_they_lie(void)
{
    rn_scope *s = test_scope(NULL);
    rn_tensor *x = counting(s);
    rn_tensor *copy = rn_clone(s, x);
    rn_set(s, x, RN_INTS(1, -1), -7);

    int8_t all[6] = {0};
    REQUIRE(rn_get(s, x, RN_INTS(1, 2)) == -7 && rn_get(s, copy, RN_INTS(1, 2)) == 5);
    REQUIRE(rn_copy_out(s, x, RN_I8, all, 6) == 6 && all[1] == 1 && all[5] == -7);
    rn_scope_free(s);
}

static void what_cannot_be_done_there_says_how_to_move(void)
{
    rn_scope *s = test_scope(NULL);
    check_refusal(s, rn_add(s, counting(s), rn_ones(s, RN_F32, RN_INTS(3))), RN_BAD_INPUT,
                  "both the CPU and opencl:0: move tensors with rn_to");
    check_refusal(s, rn_top_k(s, counting(s), 1, 0, true, NULL), RN_UNSUPPORTED,
                  "Compute it on the CPU");
    check_refusal(s, rn_exp(s, rn_to(s, counting(s), device(), RN_F64)), RN_UNSUPPORTED,
                  "no kernel");
    check_refusal(s, rn_to(s, rn_zeros(s, RN_STRING, RN_INTS(1)), device(), RN_STRING),
                  RN_UNSUPPORTED, "only numbers");

    rn_tensor *sizes = rn_to(s, rn_full(s, RN_I64, RN_INTS(1), 6), device(), RN_I64);
    check_refusal(s, rn_apply(s, "", "Reshape", RN_TENSORS(counting(s), sizes), RN_NO_ATTRIBUTES),
                  RN_BAD_INPUT, "input 1 lies on opencl:0, but is needed on the CPU");

    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    CHECK_FAILS(rn_options_pin_input(options, "x", counting(s)), RN_BAD_INPUT, "rn_tensor_copy_to");
    rn_options_free(options);
    rn_scope_free(s);
}

/* Its outputs are x + x, the CPU's Hardmax of x, x itself, and the first again. */
static rn_model *load_on(const rn_device *chosen)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_device(options, chosen);
    rn_builder *builder = test_builder(options);
    rn_options_free(options);

    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[rows, 3]");
    const rn_wire *sum = TEST_NODE(builder, "Add", x, TEST_NODE(builder, "Identity", x));
    rn_builder_output(builder, "sum", sum);
    rn_builder_output(builder, "peaks", TEST_NODE(builder, "Hardmax", x));
    rn_builder_output(builder, "same", x);

    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, sum, &model));
    return model;
}

static void any_output_can_stay_on_the_device(void)
{
    static const char *const expected[] = {"[[ 0.  2.  4.]\n [ 6.  8. 10.]]",
                                           "[[0. 0. 1.]\n [0. 0. 1.]]", "[[0. 1. 2.]\n [3. 4. 5.]]",
                                           "[[ 0.  2.  4.]\n [ 6.  8. 10.]]"};

    rn_scope *s = test_scope(NULL);
    rn_model *model = load_on(device());
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_bind_tensor(session, 0, counting(s)));

    enum {
        LEFT,
        BOUND,
        FETCHED
    };
    for (int way = LEFT; way <= FETCHED; way++) {
        rn_tensor *bound[4];
        for (size_t i = 0; i < 4; i++) {
            bound[i] = rn_full_on(s, way == BOUND ? device() : NULL, RN_F32, RN_INTS(2, 3), -1);
            REQUIRE_OK(way == LEFT ? rn_session_leave_on_device(session, i, true)
                                   : rn_session_bind_output_tensor(session, i, bound[i]));
        }

        REQUIRE_OK(rn_session_run(session));
        for (size_t i = 0; i < 4; i++) {
            const rn_tensor *output = rn_session_output_at(session, i);
            REQUIRE(rn_tensor_device(output) == (way == FETCHED ? NULL : device()));
            CHECK_PRINTS(s, way == LEFT ? output : bound[i], expected[i]);
        }
    }

    rn_session_free(session);
    rn_model_free(model);
    rn_scope_free(s);
}

static void state_stays_on_the_device_and_what_is_kept_never_changes(void)
{
    rn_scope *s = test_scope(NULL);
    rn_model *model = load_on(device());
    rn_session *session = NULL;
    rn_tensor *kept = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_bind_tensor(session, 0, counting(s)));
    REQUIRE_OK(rn_session_bind_state(session, "sum", "x"));
    REQUIRE_OK(rn_session_leave_on_device(session, 0, true));

    REQUIRE_OK(rn_session_run(session));
    REQUIRE_OK(rn_session_keep_output(session, 0, &kept));
    REQUIRE_OK(rn_session_run(session));
    REQUIRE_OK(rn_session_run(session));
    REQUIRE(rn_get(s, rn_session_output(session, "sum"), RN_INTS(1, 2)) == 40);

    rn_session_free(session);
    rn_model_free(model);
    REQUIRE(rn_get(s, kept, RN_INTS(1, 2)) == 10);
    rn_tensor_free(kept);
    rn_scope_free(s);
}

static void tensors_that_do_not_suit_a_session_are_refused(void)
{
    rn_scope *s = test_scope(NULL);
    rn_model *models[] = {load_on(NULL), load_on(device())};
    rn_session *session = NULL;
    rn_tensor *x = counting(s);

    REQUIRE_OK(rn_session_create(models[0], &session));
    CHECK_FAILS(rn_session_bind_tensor(session, 0, x), RN_BAD_INPUT, "the model runs on the CPU");
    CHECK_FAILS(rn_session_leave_on_device(session, 0, true), RN_BAD_INPUT,
                "load it with a device");
    rn_session_free(session);

    REQUIRE_OK(rn_session_create(models[1], &session));
    REQUIRE_OK(rn_session_bind_tensor(session, 0, x));
    CHECK_FAILS(rn_session_bind_output_tensor(session, 0, rn_to(s, x, device(), RN_I32)),
                RN_BAD_INPUT, "needs a tensor of float32");
    REQUIRE_OK(rn_session_bind_output_tensor(session, 0, x));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "also bound to an input");
    REQUIRE_OK(rn_session_bind_output_tensor(session, 0, rn_narrow(s, x, 0, 0, 1)));
    CHECK_FAILS(rn_session_run(session), RN_BAD_INPUT, "needs 24 bytes, but its tensor has 12");

    rn_session_free(session);
    rn_model_free(models[0]);
    rn_model_free(models[1]);
    rn_scope_free(s);
}

const test_case test_cases[] = {
    TEST(a_tensor_moves_both_ways_and_changes_its_dtype),
    TEST(results_lie_where_their_operands_do),
    TEST(elements_are_read_and_changed_where_they_lie),
    TEST(what_cannot_be_done_there_says_how_to_move),
    TEST(any_output_can_stay_on_the_device),
    TEST(state_stays_on_the_device_and_what_is_kept_never_changes),
    TEST(tensors_that_do_not_suit_a_session_are_refused),
    {0},
};
