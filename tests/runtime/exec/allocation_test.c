/* Where memory comes from, and that runs at shapes that fit ask for none. */
#include "tests/support/harness.h"
#include "tests/support/heap.h"
#include "tests/support/models.h"

/* Products, a norm, a join and a shape chain, and an output that lies in the input. */
static const test_graph encoder = {
    .inputs = {{"x", RN_F32, {"batch", "time", "8"}}},
    .weights = {{"w", RN_F32, {"8", "8"}}, {"gain", RN_F32, {"8"}}},
    .nodes =
        {
            {"projected", "MatMul", {"x", "w"}},
            {"normal", "LayerNormalization", {"projected", "gain"}},
            {"weights", "Softmax", {"normal"}, "axis", 1},
            {"gated", "Mul", {"weights", "projected"}},
            {"joined", "Concat", {"gated", "x"}, "axis", 1},
            {"shape", "Shape", {"joined"}},
            {"zeros", "ConstantOfShape", {"shape"}},
            {"clipped", "Max", {"joined", "zeros"}},
            {"half", "Cast", {"clipped"}, "to", RN_F16},
            {"mean", "ReduceMean", {"half"}},
            {"flat", "Flatten", {"x"}},
        },
    .outputs = {"mean", "joined", "flat"},
};

static const test_graph filters = {
    .inputs = {{"x", RN_F32, {"batch", "1", "time", "8"}}},
    .weights = {{"wide", RN_F32, {"6", "1", "1", "3"}}, {"each", RN_F32, {"6", "1", "1", "1"}}},
    .nodes =
        {
            {"features", "Conv", {"x", "wide"}},
            {"active", "Relu", {"features"}},
            {"scaled", "Conv", {"active", "each"}, "group", 6},
            {"pooled", "GlobalAveragePool", {"scaled"}},
            {"gated", "Mul", {"pooled", "active"}},
        },
    .outputs = {"gated"},
};

enum {
    MOST_BATCH = 3,
    MOST_TIME = 4000,
};

static float signal[MOST_BATCH * MOST_TIME * 8];

/* Gives the first symbolic axis of the only input the size `batch`, and the other `time`. */
static rn_status bind_signal(rn_session *session, const rn_model *model, int64_t batch,
                             int64_t time, const float *data)
{
    const rn_port *port = rn_model_input(model, 0);
    int64_t shape[TEST_MOST_OPERANDS];
    for (int axis = 0; axis < rn_port_rank(port); axis++) {
        int64_t fixed = rn_port_size(port, axis);
        shape[axis] = fixed >= 0 ? fixed : axis == 0 ? batch : time;
    }
    return rn_session_bind_at(session, 0, RN_F32, shape, rn_port_rank(port), data);
}

static rn_options *counted_options(test_allocator *counts, int threads)
{
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_threads(options, threads));
    rn_options_set_allocator(options, test_allocate, test_release, counts);
    return options;
}

/* Reserves for the largest shape, and then runs at it and at smaller ones, most of them tiny. */
static void check_reserve(rn_model *model, test_allocator *counts, int64_t most_batch,
                          int64_t least_time, int64_t most_time, bool shares_outputs)
{
    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(shares_outputs ? rn_session_share_outputs(session) : RN_OK);
    REQUIRE_OK(bind_signal(session, model, most_batch, most_time, NULL));
    REQUIRE_OK(rn_session_reserve(session));

    size_t from_host = counts->allocations;
    size_t from_heap = test_heap_allocations();
    bool all_ran = true;

    for (int run = 0; run < 60; run++) {
        int64_t batch = run == 1 ? most_batch : test_random_int(1, most_batch);
        int64_t span = (most_time - least_time) >> test_random_int(0, 11);
        int64_t time = run == 1 ? most_time : least_time + test_random_int(0, span);
        all_ran &= bind_signal(session, model, batch, time, signal) == RN_OK &&
                   rn_session_run(session) == RN_OK;
    }

    CU_ASSERT(test_heap_allocations() == from_heap);
    CU_ASSERT(counts->allocations == from_host);
    CU_ASSERT(all_ran);
    rn_session_free(session);
}

static void check_graph(const test_graph *graph, int threads, bool optimize)
{
    test_allocator counts = {0};
    rn_options *options = counted_options(&counts, threads);
    rn_options_set_optimize(options, optimize);

    rn_model *model = NULL;
    REQUIRE_OK(test_model_load(graph, options, &model));
    for (int64_t most_time = 1; most_time <= MOST_TIME; most_time = 3 * most_time + 1) {
        check_reserve(model, &counts, test_random_int(1, MOST_BATCH), 1, most_time, false);
        check_reserve(model, &counts, test_random_int(1, MOST_BATCH), 1, most_time, true);
    }

    rn_model_free(model);
    rn_options_free(options);
    CU_ASSERT(counts.allocations > 0 && counts.releases == counts.allocations);
}

static void runs_at_shapes_that_fit_allocate_nothing(void)
{
    for (int threads = 1; threads <= 2; threads++) {
        check_graph(&encoder, threads, threads == 1);
        check_graph(&filters, threads, true);
    }
}

static void the_bundled_model_allocates_nothing_either(void)
{
    test_allocator counts = {0};
    rn_options *options = counted_options(&counts, 1);
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", options, &model));

    check_reserve(model, &counts, 1, 320, MOST_TIME, false);
    rn_model_free(model);
    rn_options_free(options);
}

static rn_status run_and_keep(rn_session *session, size_t index, rn_tensor **kept)
{
    rn_tensor *earlier = *kept;
    rn_status status = rn_session_run(session);
    status = status == RN_OK ? rn_session_keep_output(session, index, kept) : status;
    if (status == RN_OK) {
        CU_ASSERT(rn_tensor_data(*kept) == rn_tensor_data(rn_session_output_at(session, index)));
        CU_ASSERT(earlier == NULL || rn_tensor_data(*kept) != rn_tensor_data(earlier));
        rn_tensor_free(earlier);
    }
    return status;
}

/* Counts the allocations of `runs` runs, during each of which the last one's output is held. */
static size_t keep_outputs(size_t index, int runs, size_t most_allocations)
{
    test_allocator counts = {0};
    rn_options *options = counted_options(&counts, 1);
    rn_model *model = NULL;
    rn_session *session = NULL;
    rn_tensor *kept = NULL;

    rn_status status = test_model_load(&encoder, options, &model);
    size_t for_load = counts.allocations;
    counts.limit = most_allocations > 0 ? for_load + most_allocations : 0;

    status = status == RN_OK ? rn_session_create(model, &session) : status;
    status = status == RN_OK ? rn_session_share_outputs(session) : status;
    status = status == RN_OK ? bind_signal(session, model, 2, 100, signal) : status;
    for (int run = 0; run < runs && status == RN_OK; run++) {
        status = run_and_keep(session, index, &kept);
    }
    CU_ASSERT(status == (most_allocations > 0 ? RN_OUT_OF_MEMORY : RN_OK));

    rn_session_free(session);
    rn_model_free(model);
    rn_options_free(options);
    rn_tensor_free(kept);
    CU_ASSERT(counts.releases == (most_allocations > 0 ? counts.limit : counts.allocations));
    return counts.allocations - for_load;
}

static void shared_outputs_take_turns_in_two_blocks_and_a_shortage_leaks_nothing(void)
{
    for (size_t index = 1; index <= 2; index++) {
        size_t needed = keep_outputs(index, 2, 0);
        CU_ASSERT(keep_outputs(index, 20, 0) == needed);

        for (size_t most = 1; most < needed; most++) {
            keep_outputs(index, 2, most);
        }
    }
}

static rn_status load_and_run(const test_graph *graph, const rn_options *options)
{
    rn_model *model = NULL;
    rn_session *session = NULL;

    rn_status status = test_model_load(graph, options, &model);
    status = status == RN_OK ? rn_session_create(model, &session) : status;
    status = status == RN_OK ? bind_signal(session, model, 2, 100, signal) : status;
    status = status == RN_OK ? rn_session_run(session) : status;

    rn_session_free(session);
    rn_model_free(model);
    return status;
}

static void a_host_allocator_takes_the_place_of_the_heap(void)
{
    size_t before = test_heap_allocations();
    REQUIRE_OK(load_and_run(&encoder, NULL));
    REQUIRE(test_heap_allocations() > before);

    test_allocator counts = {0};
    rn_options *options = counted_options(&counts, 1);
    before = test_heap_allocations();
    rn_status status = load_and_run(&encoder, options);
    CU_ASSERT(test_heap_allocations() == before && status == RN_OK);
    rn_options_free(options);
}

const test_case test_cases[] = {
    TEST(runs_at_shapes_that_fit_allocate_nothing),
    TEST(the_bundled_model_allocates_nothing_either),
    TEST(shared_outputs_take_turns_in_two_blocks_and_a_shortage_leaks_nothing),
    TEST(a_host_allocator_takes_the_place_of_the_heap),
    {0},
};
