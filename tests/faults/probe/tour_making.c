/* The steps that make tensors, formulas and models, and that read a card. */
#include "runtime/base/status.h"
#include "tests/faults/probe/tour.h"
#include "tests/support/building.h"

#include <stdio.h>
#include <string.h>

enum {
    SIDE = 96, /* enough for a scope to start its workers */
    TEXT_CAPACITY = 256,
};

static void note_text(tour *trip, const char *text)
{
    tour_note(trip, text, strlen(text));
}

static rn_status fill_tensors(const tour *trip, rn_tensor **made)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/test_data_set_0/input_0.pb", trip->subject->folder);
    rn_string words[] = {{"red", 3}, {"green", 5}};

    RN_TRY(rn_tensor_load_pb(path, NULL, &made[0]));
    RN_TRY(rn_tensor_convert(made[0], RN_F16, &made[1]));
    RN_TRY(rn_tensor_create(RN_I64, (int64_t[]){2, 3}, 2, &made[2]));
    RN_TRY(rn_tensor_wrap(RN_STRING, (int64_t[]){2}, 1, words, &made[3]));
    RN_TRY(rn_tensor_create_container(RN_DTYPE_SEQUENCE, (const rn_tensor *[]){made[3], made[3]}, 2,
                                      &made[4]));
    return rn_tensor_clone(made[4], &made[5]);
}

static rn_status make_tensors(tour *trip)
{
    rn_tensor *made[6] = {0};
    rn_status status = fill_tensors(trip, made);
    if (status == RN_OK) {
        tour_note_tensor(trip, made[1]);
        tour_note_tensor(trip, made[5]);
    }

    for (size_t i = 0; i < sizeof made / sizeof made[0]; i++) {
        rn_tensor_free(made[i]);
    }
    return status;
}

static rn_status make_formulas(tour *trip)
{
    rn_dims *dims = NULL;
    RN_TRY(rn_dims_create(&dims));

    rn_dim length = rn_dim_sub(dims, rn_dim_symbol(dims, "time"), rn_dim_int(2));
    rn_dim hop = rn_dim_symbol(dims, "hop");
    rn_dim padded = rn_dim_mul(dims, rn_dim_ceil_div(dims, length, hop), hop);
    rn_dim most = rn_dim_max(dims, rn_dim_mod(dims, padded, rn_dim_int(7)), hop);
    most = rn_dim_substitute(dims, rn_dim_sub(dims, most, length), "hop", rn_dim_int(3));
    rn_answer fits = rn_dim_less_equal(dims, length, rn_dim_add(dims, length, hop));

    rn_status status = rn_dims_status(dims);
    char text[TEXT_CAPACITY];
    rn_dim_print(most, text, sizeof text);
    note_text(trip, text);
    tour_note(trip, &fits, sizeof fits);

    rn_dims_free(dims);
    return status;
}

static rn_status empty_scope(tour *trip)
{
    if (trip->scope == NULL) {
        return rn_scope_create(trip->options, &trip->scope);
    }
    rn_scope_reset(trip->scope);
    return RN_OK;
}

static rn_status compute(tour *trip)
{
    RN_TRY(empty_scope(trip));
    rn_scope *s = trip->scope;

    rn_generator *generator = NULL;
    RN_TRY(rn_generator_create(1, &generator));
    rn_tensor *x = rn_standard_normal(s, generator, RN_F32, RN_INTS(SIDE, SIDE));
    rn_tensor *order = rn_random_permutation(s, generator, SIDE);
    rn_generator_free(generator);

    x = rn_softmax(s, rn_matmul(s, x, rn_index_select(s, rn_transpose(s, x, 0, 1), 0, order)), 1);
    x = rn_apply(s, "com.microsoft", "FastGelu", RN_TENSORS(x), RN_NO_ATTRIBUTES);
    x = rn_pad_border(s, rn_roll(s, x, 1, 3), RN_INTS(0), RN_INTS(1), RN_INTS(2), RN_BORDER_WRAP);
    x = rn_conv(s, rn_unsqueeze(s, x, RN_INTS(0)), rn_ones(s, RN_F32, RN_INTS(2, SIDE + 3, 3)),
                NULL, RN_ATTRIBUTES(rn_ints_attribute("strides", RN_INTS(2))));
    x = rn_stack(s, rn_items(s, rn_unbind(s, x, 1)), 0);
    x = rn_masked_select(s, x, rn_greater(s, x, rn_mean(s, x, RN_ALL_AXES, false)));
    x = rn_top_k(s, rn_mul(s, x, rn_number(s, 2)), 3, 0, true, NULL);

    const char *text = rn_format(s, rn_cast(s, x, RN_STRING));
    RN_TRY(rn_scope_status(s));
    note_text(trip, text);

    rn_tensor *kept = NULL;
    RN_TRY(rn_scope_keep(s, x, &kept));
    tour_note_tensor(trip, kept);
    rn_tensor_free(kept);
    return RN_OK;
}

static rn_status copy_shape(void *user, rn_shape_call *call)
{
    (void)user;
    rn_dim length = rn_shape_call_unknown_dim(call);
    return rn_shape_call_set_output(call, 0, RN_F32, &length, 1);
}

static rn_status copy_run(void *user, rn_run_call *call)
{
    (void)user;
    const rn_tensor *input = rn_run_call_input(call, 0);
    RN_TRY(rn_run_call_allocate_output(call, 0, RN_INTS((int64_t)rn_tensor_count(input))));
    memcpy(rn_tensor_mutable_data(rn_run_call_output(call, 0)), rn_tensor_data(input),
           rn_tensor_bytes(input));
    return RN_OK;
}

static const rn_wire *add_choice(rn_builder *b, const rn_wire *x)
{
    rn_builder *taken = rn_builder_subgraph(b);
    rn_builder *other = rn_builder_subgraph(b);
    rn_builder_output(taken, "negated", TEST_NODE(taken, "Neg", x));
    rn_builder_output(other, "raised", TEST_NODE(other, "Exp", x));

    const rn_wire *is_positive =
        TEST_NODE(b, "Greater", TEST_NODE(b, "ReduceSum", x), rn_builder_scalar(b, RN_F32, 0));
    return rn_builder_apply(b, "", "If", RN_WIRES(is_positive),
                            RN_ATTRIBUTES(rn_graph_attribute("then_branch", taken),
                                          rn_graph_attribute("else_branch", other)));
}

static rn_status build(rn_options *options, const rn_tensor *value, rn_model **model)
{
    RN_TRY(rn_options_pin_dim(options, "batch", 2));
    RN_TRY(rn_options_pin_input(options, "gain", value));
    RN_TRY(rn_options_set_data_folder(options, "."));
    RN_TRY(rn_options_add_gradient(options, NULL, "scaled", "x", NULL));
    RN_TRY(rn_options_add_operator(options, "com.example", "Copy", copy_shape, copy_run, NULL, 0));

    rn_builder *b = NULL;
    RN_TRY(rn_builder_create(options, &b));
    rn_builder_set_metadata(b, "key", "value");

    const rn_wire *x = rn_builder_input(b, "x", RN_F32, "[batch, time]");
    const rn_wire *gain = rn_builder_input(b, "gain", RN_F32, "[2, 3]");
    x = TEST_NODE(b, "Tanh", TEST_NODE(b, "Mul", x, gain));
    x = TEST_NODE(b, "Mul", x, rn_builder_constant(b, "weight", value));
    rn_builder_output(b, "scaled", x);

    x = rn_builder_apply(b, "com.example", "Copy", RN_WIRES(add_choice(b, x)),
                         RN_ATTRIBUTES(rn_string_attribute("note", "kept for the callbacks")));
    return test_finish(b, x, model);
}

/* The second run takes an output of the first as its input. */
static rn_status run_twice(tour *trip, rn_session *session, const rn_tensor *value)
{
    RN_TRY(rn_session_set_threads(session, 2));
    rn_session_set_profiling(session, true);
    RN_TRY(rn_session_bind_tensor(session, 0, value));
    RN_TRY(rn_session_reserve(session));
    RN_TRY(rn_session_run(session));
    RN_TRY(rn_session_bind_tensor(session, 0, rn_session_output(session, "scaled")));
    RN_TRY(rn_session_run(session));

    tour_note_tensor(trip, rn_session_output(session, "y"));
    tour_note_tensor(trip, rn_session_output(session, "x_grad"));
    return RN_OK;
}

static rn_status build_and_run(tour *trip)
{
    RN_TRY(empty_scope(trip));
    rn_scope *s = trip->scope;
    const rn_tensor *value = rn_reshape(s, rn_linspace(s, RN_F32, -1, 2, 6), RN_INTS(2, 3));
    RN_TRY(rn_scope_status(s));

    rn_options *options = NULL;
    rn_model *model = NULL;
    rn_session *session = NULL;

    rn_status status = rn_options_clone(trip->options, &options);
    status = status == RN_OK ? build(options, value, &model) : status;
    status = status == RN_OK ? rn_session_create(model, &session) : status;
    status = status == RN_OK ? run_twice(trip, session, value) : status;

    rn_session_free(session);
    rn_model_free(model);
    rn_options_free(options);
    return status;
}

static rn_status read_card(tour *trip)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/card.yaml", trip->subject->folder);
    if (trip->card == NULL) {
        RN_TRY(rn_card_load(path, &trip->card));
    }
    note_text(trip, rn_card_json(trip->card));
    return RN_OK;
}

static rn_status follow_card(tour *trip)
{
    RN_TRY(read_card(trip));

    rn_model *model = NULL;
    rn_stream_options *options = NULL;
    rn_stream *stream = NULL;

    rn_status status = rn_card_load_model(trip->card, NULL, &model);
    status = status == RN_OK ? rn_stream_options_create(&options) : status;
    status = status == RN_OK ? rn_card_apply_stream(trip->card, options) : status;
    status = status == RN_OK ? rn_stream_open(model, options, &stream) : status;
    if (status == RN_OK) {
        size_t size = rn_stream_state_size(stream);
        tour_note(trip, &size, sizeof size);
        note_text(trip, rn_port_shape_text(rn_model_output(model, 0)));
    }

    rn_stream_close(stream);
    rn_stream_options_free(options);
    rn_model_free(model);
    return status;
}

const tour_step tour_making[] = {
    STEP(make_tensors),  STEP(make_formulas), STEP(compute),
    STEP(build_and_run), STEP(follow_card),   {0},
};
