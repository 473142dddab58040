/* Each way of giving a decoder its cache must give the bits of plain copies. */
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <string.h>

enum {
    X,
    KEYS,
    VALUES,
    LAST_KEYS,
    TOTAL,
};

enum {
    BATCH = 2,
    HEADS = 2,
    SIZE = 4,
    MOST_TOKENS = 80,
};

/* GroupQueryAttention, whose outputs are numbered like its first three inputs. */
static rn_model *load_decoder(const rn_options *options)
{
    rn_builder *builder = test_builder(options);
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[batch, tokens, 8]");
    const rn_wire *keys = rn_builder_input(builder, "keys", RN_F32, "[batch, 2, past, 4]");
    const rn_wire *values = rn_builder_input(builder, "values", RN_F32, "[batch, 2, past, 4]");
    const rn_wire *last_keys = rn_builder_input(builder, "last_keys", RN_I32, "[batch]");
    const rn_wire *total = rn_builder_input(builder, "total", RN_I32, "[]");

    const rn_wire *outputs[3] = {0};
    rn_builder_apply_many(
        builder, "com.microsoft", "GroupQueryAttention",
        RN_WIRES(x, x, TEST_NODE(builder, "Neg", x), keys, values, last_keys, total),
        RN_ATTRIBUTES(rn_int_attribute("num_heads", HEADS),
                      rn_int_attribute("kv_num_heads", HEADS)),
        outputs, 3);
    rn_builder_output(builder, "y", outputs[X]);
    rn_builder_output(builder, "next_keys", outputs[KEYS]);
    rn_builder_output(builder, "next_values", outputs[VALUES]);

    rn_model *model = NULL;
    REQUIRE_OK(rn_builder_finish(builder, &model));
    rn_builder_free(builder);
    return model;
}

/* A session under test, and one that is given a fresh copy of the caches for each run. */
typedef struct {
    rn_model *model;
    rn_scope *scope;
    rn_session *tested;
    rn_session *plain;
    const rn_tensor *caches[VALUES + 1];
    int32_t length;
    int32_t padding; /* by which the second sequence is shorter */
} decoding;

static decoding start(int64_t room)
{
    decoding run = {load_decoder(NULL), .scope = test_scope(NULL)};
    REQUIRE_OK(rn_session_create(run.model, &run.tested));
    REQUIRE_OK(rn_session_create(run.model, &run.plain));

    for (size_t i = KEYS; i <= VALUES; i++) {
        run.caches[i] = rn_zeros(run.scope, RN_F32, RN_INTS(BATCH, HEADS, room, SIZE));
        REQUIRE_OK(rn_session_bind_tensor(run.tested, i, run.caches[i]));
    }
    return run;
}

static void finish(decoding *run)
{
    REQUIRE_OK(rn_scope_status(run->scope));
    rn_session_free(run->tested);
    rn_session_free(run->plain);
    rn_model_free(run->model);
    rn_scope_free(run->scope);
}

static bool are_equal(const rn_tensor *left, const rn_tensor *right)
{
    return rn_tensor_bytes(left) == rn_tensor_bytes(right) &&
           memcmp(rn_tensor_data(left), rn_tensor_data(right), rn_tensor_bytes(left)) == 0;
}

static const rn_tensor *random_tokens(rn_scope *scope, int64_t count)
{
    rn_tensor *tokens = rn_empty(scope, RN_F32, RN_INTS(BATCH, count, HEADS * SIZE));
    REQUIRE(tokens != NULL);
    for (size_t i = 0; i < rn_tensor_count(tokens); i++) {
        ((float *)rn_tensor_mutable_data(tokens))[i] = (float)test_random_real(-1, 1);
    }
    return tokens;
}

static void step(decoding *run, int32_t tokens)
{
    rn_scope *scope = run->scope;
    run->length += tokens;
    int32_t last_keys[] = {run->length - 1, run->length - 1 - run->padding};
    const rn_tensor *inputs[] = {
        [X] = random_tokens(scope, tokens),
        [LAST_KEYS] = rn_from_data(scope, RN_I32, RN_INTS(BATCH), last_keys),
        [TOTAL] = rn_scalar(scope, RN_I32, run->length),
    };

    for (size_t i = X; i <= TOTAL; i++) {
        REQUIRE_OK(
            rn_session_bind_tensor(run->plain, i, inputs[i] != NULL ? inputs[i] : run->caches[i]));
        REQUIRE_OK(inputs[i] != NULL ? rn_session_bind_tensor(run->tested, i, inputs[i]) : RN_OK);
    }
    REQUIRE_OK(rn_session_run(run->plain));
    REQUIRE_OK(rn_session_run(run->tested));
    REQUIRE(are_equal(rn_session_output_at(run->tested, X), rn_session_output_at(run->plain, X)));

    for (size_t i = KEYS; i <= VALUES; i++) {
        run->caches[i] = rn_clone(scope, rn_session_output_at(run->plain, i));
    }
}

static void feed_back(const decoding *run)
{
    for (size_t i = KEYS; i <= VALUES; i++) {
        REQUIRE_OK(rn_session_bind_tensor(run->tested, i, rn_session_output_at(run->tested, i)));
    }
}

static const void *where_keys_lie(const decoding *run)
{
    int64_t strides[4];
    return rn_tensor_strided_data(rn_session_output_at(run->tested, KEYS), strides);
}

static void an_output_that_is_bound_as_a_tensor_is_extended_in_place(void)
{
    decoding run = start(0);
    size_t output = 0;
    CU_ASSERT(rn_model_find_cache(run.model, VALUES, &output) && output == VALUES);
    CU_ASSERT(!rn_model_find_cache(run.model, X, &output));

    int moves = 0;
    for (const void *last = NULL; run.length < MOST_TOKENS; last = where_keys_lie(&run)) {
        step(&run, 1);
        feed_back(&run);
        moves += where_keys_lie(&run) != last;
    }
    CU_ASSERT(moves <= 3);
    CU_ASSERT(are_equal(rn_session_output_at(run.tested, KEYS), run.caches[KEYS]));
    finish(&run);
}

static void a_binding_is_the_same_for_a_second_run(void)
{
    decoding run = start(0);
    for (int i = 0; i < 3; i++) {
        step(&run, 4);
        feed_back(&run);
    }

    decoding before = run;
    for (int32_t tokens = 1; tokens < 60; tokens *= 3) {
        run = before;
        run.padding = tokens % 9 == 0 ? 5 : 0;
        step(&run, tokens);
    }
    finish(&run);
}

/* Whichever way a caller feeds back, reads, keeps or observes the caches. */
static void mix_ways_of_feeding(decoding *run, rn_tensor **kept, const rn_tensor **expected)
{
    for (size_t i = KEYS; i <= VALUES; i++) {
        const rn_tensor *output = rn_session_output_at(run->tested, i);
        switch (test_random_int(0, 7)) {
        case 0:
            REQUIRE_OK(rn_session_bind_at(run->tested, i, RN_F32, rn_tensor_shape(output), 4,
                                          rn_tensor_data(output)));
            break;
        case 1:
            REQUIRE(are_equal(rn_clone(run->scope, output), run->caches[i]));
            REQUIRE_OK(rn_session_bind_tensor(run->tested, i, output));
            break;
        case 2:
            REQUIRE(kept[i] == NULL || are_equal(kept[i], expected[i]));
            rn_tensor_free(kept[i]);
            REQUIRE_OK(rn_session_keep_output(run->tested, i, &kept[i]));
            REQUIRE_OK(rn_session_bind_tensor(run->tested, i, kept[i]));
            expected[i] = run->caches[i];
            break;
        default:
            REQUIRE_OK(rn_session_bind_tensor(run->tested, i, output));
        }
    }
}

static void ignore_value(void *user, const char *name, const rn_tensor *value)
{
    (void)user;
    (void)name;
    (void)value;
}

static void cut(decoding *run, int32_t length)
{
    REQUIRE_OK(rn_session_cut_caches(run->tested, length));
    run->length = length;
    for (size_t i = KEYS; i <= VALUES; i++) {
        run->caches[i] = rn_slice(run->scope, run->caches[i], 2, 0, length, 1);
    }
}

static void any_mix_of_feeding_cutting_and_keeping_gives_the_same_bits(void)
{
    for (int round = 0; round < 30; round++) {
        decoding run = start(0);
        rn_tensor *kept[VALUES + 1] = {0};
        const rn_tensor *expected[VALUES + 1] = {0};
        step(&run, 6);
        run.padding = round % 3 == 0 ? 2 : 0;

        for (int turn = 0; turn < 40; turn++) {
            mix_ways_of_feeding(&run, kept, expected);
            if (test_random_int(0, 9) == 0) {
                cut(&run, (int32_t)test_random_int(4, run.length));
            }
            rn_session_set_observer(run.tested, test_random_int(0, 19) == 0 ? ignore_value : NULL,
                                    NULL);
            step(&run, (int32_t)test_random_int(1, turn % 5 == 0 ? 30 : 1));
        }

        rn_session_free(run.tested);
        rn_session_free(run.plain);
        rn_model_free(run.model);
        for (size_t i = KEYS; i <= VALUES; i++) {
            CU_ASSERT(kept[i] == NULL || are_equal(kept[i], expected[i]));
            rn_tensor_free(kept[i]);
        }
        rn_scope_free(run.scope);
    }
}

static void kept_caches_stay_in_place_with_padding_and_after_a_cut(void)
{
    decoding run = start(0);
    REQUIRE_OK(rn_session_keep_caches(run.tested));
    rn_session_reset_state(run.tested);
    step(&run, 8);

    const void *place = where_keys_lie(&run);
    run.padding = 3;
    for (int i = 0; i < 20; i++) {
        step(&run, 1);
    }
    CU_ASSERT(are_equal(rn_session_output_at(run.tested, VALUES), run.caches[VALUES]));

    CHECK_FAILS(rn_session_cut_caches(run.tested, 29), RN_BAD_INPUT, "has 28 tokens");
    cut(&run, 10);
    step(&run, 5);
    CU_ASSERT(where_keys_lie(&run) == place);
    finish(&run);
}

static void a_buffer_that_is_both_past_and_present_gets_only_the_new_tokens(void)
{
    static float buffers[VALUES + 1][BATCH][HEADS][MOST_TOKENS][SIZE];
    const float untouched = 7;

    decoding run = start(MOST_TOKENS);
    for (size_t i = KEYS; i <= VALUES; i++) {
        buffers[i][1][1][MOST_TOKENS - 1][0] = untouched;
        REQUIRE_OK(rn_session_bind_at(run.tested, i, RN_F32, rn_tensor_shape(run.caches[i]), 4,
                                      buffers[i]));
        REQUIRE_OK(rn_session_bind_output(run.tested, i, buffers[i], sizeof buffers[i]));
    }

    step(&run, 5);
    for (int i = 0; i < 10; i++) {
        step(&run, 1);
    }
    CU_ASSERT(buffers[KEYS][1][1][MOST_TOKENS - 1][0] == untouched);
    CU_ASSERT(buffers[KEYS][1][1][14][2] ==
              rn_get(run.scope, run.caches[KEYS], RN_INTS(1, 1, 14, 2)));

    /* Where outputs are shared, `y` gets a block, and the caches are still not copied. */
    REQUIRE_OK(rn_session_share_outputs(run.tested));
    size_t before = test_heap_allocations();
    REQUIRE_OK(rn_session_run(run.tested));
    CU_ASSERT_EQUAL(test_heap_allocations(), before + 1);
    finish(&run);
}

static const rn_tensor *cache_with_room(decoding *run)
{
    step(run, 1);
    feed_back(run);
    return rn_session_output_at(run->tested, KEYS);
}

static void every_reader_of_tensors_sees_a_cache_in_row_major_order(void)
{
    decoding run = start(0);
    cache_with_room(&run);
    rn_tensor *made = NULL;

    REQUIRE_OK(rn_tensor_clone(cache_with_room(&run), &made));
    CU_ASSERT(are_equal(made, run.caches[KEYS]));
    rn_tensor_free(made);

    REQUIRE_OK(rn_tensor_convert(cache_with_room(&run), RN_F64, &made));
    CU_ASSERT(are_equal(made, rn_cast(run.scope, run.caches[KEYS], RN_F64)));
    rn_tensor_free(made);

    const rn_tensor *item = cache_with_room(&run);
    REQUIRE_OK(rn_tensor_create_container(RN_DTYPE_SEQUENCE, &item, 1, &made));
    CU_ASSERT(are_equal(rn_tensor_item(made, 0), run.caches[KEYS]));
    rn_tensor_free(made);

    const rn_tensor *negated = rn_neg(run.scope, cache_with_room(&run));
    CU_ASSERT(are_equal(negated, run.caches[VALUES]));

    rn_options *options = NULL;
    rn_stream_options *stream_options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_stream_options_create(&stream_options));
    REQUIRE_OK(rn_options_pin_input(options, "keys", cache_with_room(&run)));
    REQUIRE_OK(rn_stream_options_set_input(stream_options, "keys", cache_with_room(&run)));
    rn_stream_options_free(stream_options);
    rn_options_free(options);
    finish(&run);
}

/* ONNX's own Attention, whose lengths follow from shapes. */
static rn_model *load_causal_decoder(const rn_options *options)
{
    rn_builder *builder = test_builder(options);
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[1, 2, tokens, 4]");
    const rn_wire *keys = rn_builder_input(builder, "keys", RN_F32, "[1, 2, past, 4]");
    const rn_wire *values = rn_builder_input(builder, "values", RN_F32, "[1, 2, past, 4]");

    const rn_wire *outputs[3] = {0};
    rn_builder_apply_many(builder, "", "Attention", RN_WIRES(x, x, x, NULL, keys, values),
                          RN_NO_ATTRIBUTES, outputs, 3);
    rn_builder_output(builder, "y", outputs[X]);
    rn_builder_output(builder, "next_keys", outputs[KEYS]);
    rn_builder_output(builder, "next_values", outputs[VALUES]);

    rn_model *model = NULL;
    REQUIRE_OK(rn_builder_finish(builder, &model));
    rn_builder_free(builder);
    return model;
}

static void caches_that_were_reserved_fill_up_without_allocating(void)
{
    const int64_t capacity = 700;
    static const float token[HEADS * SIZE] = {1, 2, 3};
    rn_model *model = load_causal_decoder(NULL);
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_keep_caches(session));

    REQUIRE_OK(rn_session_bind_at(session, X, RN_F32, (int64_t[]){1, HEADS, 1, SIZE}, 4, token));
    for (size_t i = KEYS; i <= VALUES; i++) {
        REQUIRE_OK(rn_session_bind_at(session, i, RN_F32, (int64_t[]){1, HEADS, capacity - 1, SIZE},
                                      4, NULL));
    }
    REQUIRE_OK(rn_session_reserve(session));
    rn_session_reset_state(session);
    REQUIRE_OK(rn_session_run(session));

    size_t before = test_heap_allocations();
    for (int64_t i = 1; i < capacity; i++) {
        REQUIRE_OK(rn_session_run(session));
    }
    CU_ASSERT_EQUAL(test_heap_allocations(), before);
    CU_ASSERT_EQUAL(rn_tensor_shape(rn_session_output_at(session, KEYS))[2], capacity);

    rn_session_free(session);
    rn_model_free(model);
}

/* A step that runs out of memory is taken again, as a caller would after freeing some. */
static void decode_through_a_shortage(test_allocator *counts, size_t spare, rn_tensor **last)
{
    static const float token[HEADS * SIZE] = {1, 2, 3, 4, -1, 0, 2, 1};
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_allocator(options, test_allocate, test_release, counts);
    rn_model *model = load_causal_decoder(options);
    rn_options_free(options);

    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_keep_caches(session));
    REQUIRE_OK(rn_session_bind_at(session, X, RN_F32, (int64_t[]){1, HEADS, 1, SIZE}, 4, token));

    counts->limit = counts->allocations + spare;
    for (int i = 0; i < MOST_TOKENS; i++) {
        rn_status status = rn_session_run(session);
        if (status != RN_OK) {
            REQUIRE(status == RN_OUT_OF_MEMORY);
            counts->limit = 0;
            REQUIRE_OK(rn_session_run(session));
        }
    }

    REQUIRE_OK(rn_session_keep_output(session, KEYS, last));
    rn_session_free(session);
    rn_model_free(model);
}

static void running_out_of_memory_loses_no_token_and_leaks_nothing(void)
{
    for (size_t spare = 0; spare < 24; spare++) {
        test_allocator counts = {0};
        rn_tensor *last = NULL;
        decode_through_a_shortage(&counts, spare, &last);

        counts.limit = 0;
        REQUIRE(rn_tensor_shape(last)[2] == MOST_TOKENS);
        const float *keys = rn_tensor_data(last);
        for (size_t i = 0; i < MOST_TOKENS; i++) {
            CU_ASSERT(keys[i * SIZE + 1] == 2 && keys[(MOST_TOKENS + i) * SIZE] == -1);
        }

        rn_tensor_free(last);
        CU_ASSERT_EQUAL(counts.allocations, counts.releases);
    }
}

const test_case test_cases[] = {
    TEST(an_output_that_is_bound_as_a_tensor_is_extended_in_place),
    TEST(a_binding_is_the_same_for_a_second_run),
    TEST(any_mix_of_feeding_cutting_and_keeping_gives_the_same_bits),
    TEST(kept_caches_stay_in_place_with_padding_and_after_a_cut),
    TEST(a_buffer_that_is_both_past_and_present_gets_only_the_new_tokens),
    TEST(every_reader_of_tensors_sees_a_cache_in_row_major_order),
    TEST(caches_that_were_reserved_fill_up_without_allocating),
    TEST(running_out_of_memory_loses_no_token_and_leaks_nothing),
    {0},
};
