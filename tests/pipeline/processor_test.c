/* What only C shows of a processor: layouts, failures, memory and page faults. */
#include "runnel/card.h"
#include "runnel/processor.h"
#include "tests/support/building.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <string.h>
#include <sys/resource.h>

enum {
    FRAMES = 3000,
    LATENCY = 2,
    HOST_RATE = 44100,
};

static float signal[FRAMES];

static void fill_signal(void)
{
    for (size_t i = 0; i < FRAMES; i++) {
        signal[i] = (float)test_random_int(-100, 100);
    }
}

/* Its two channels are its input two frames ahead, and the negative of that. */
static rn_model *build_splitter(void)
{
    rn_builder *builder = test_builder(NULL);
    const rn_wire *x = rn_builder_input(builder, "x", RN_F32, "[1, time]");
    const rn_wire *ahead =
        TEST_NODE(builder, "Pad", x, rn_builder_ints(builder, RN_INTS(0, -LATENCY, 0, LATENCY)));
    const rn_wire *both =
        rn_builder_apply(builder, "", "Concat", RN_WIRES(ahead, TEST_NODE(builder, "Neg", ahead)),
                         RN_ATTRIBUTES(rn_int_attribute("axis", 0)));

    rn_model *model = NULL;
    REQUIRE_OK(test_finish(builder, both, &model));
    return model;
}

static rn_processor *open_splitter(const rn_model *model)
{
    rn_stream_options *options = NULL;
    rn_processor *processor = NULL;
    REQUIRE_OK(rn_stream_options_create(&options));
    REQUIRE_OK(rn_stream_options_add_axis(options, "time"));
    REQUIRE_OK(rn_processor_open(model, options, 0, 0, &processor));
    rn_stream_options_free(options);

    CU_ASSERT_EQUAL(rn_processor_latency(processor), LATENCY);
    fill_signal();
    return processor;
}

static bool is_late_signal(const float *samples, size_t stride, float sign)
{
    bool is_right = true;
    for (size_t i = 0; i < FRAMES; i++) {
        is_right &= samples[i * stride] == (i < LATENCY ? 0 : sign * signal[i]);
    }
    return is_right;
}

typedef struct {
    rn_card *card;
    rn_model *model;
    rn_stream_options *options;
} detector;

static detector load_detector(bool spreads)
{
    detector loaded = {0};
    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    rn_options_set_map_files(options, true);

    REQUIRE_OK(rn_card_load("models/vad/vad.yaml", &loaded.card));
    REQUIRE_OK(rn_card_load_model(loaded.card, options, &loaded.model));
    REQUIRE_OK(rn_stream_options_create(&loaded.options));
    REQUIRE_OK(rn_card_apply_stream(loaded.card, loaded.options));
    rn_stream_options_set_spread(loaded.options, spreads);
    rn_options_free(options);
    return loaded;
}

static rn_status open_detector(const detector *loaded, rn_processor **processor)
{
    return rn_processor_open(loaded->model, loaded->options, rn_card_sample_rate(loaded->card),
                             HOST_RATE, processor);
}

static void free_detector(const detector *loaded)
{
    rn_stream_options_free(loaded->options);
    rn_model_free(loaded->model);
    rn_card_free(loaded->card);
}

static long page_faults(void)
{
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_THREAD, &usage) == 0);
    return usage.ru_minflt + usage.ru_majflt;
}

/* It comes first, before other tests have run the code. A sanitizer has pages of its own. */
static void no_block_takes_a_page_fault_or_allocates(void)
{
    static float output[FRAMES];
    fill_signal();
    memcpy(output, signal, sizeof output);

    for (int spreads = 0; spreads < 2; spreads++) {
        detector loaded = load_detector(spreads);
        rn_processor *processor = NULL;
        REQUIRE_OK(open_detector(&loaded, &processor));

        rn_status status = RN_OK;
        size_t allocations = test_heap_allocations();
        long faults = page_faults();
        for (size_t frames = 1; frames < FRAMES && status == RN_OK; frames += 1 + frames / 16) {
            status = rn_processor_run_interleaved(processor, signal, output, frames);
        }
        status = status ? status : rn_processor_flush(processor);
        status = status ? status : rn_processor_run_interleaved(processor, NULL, output, FRAMES);
        rn_processor_reset(processor);

        faults = page_faults() - faults;
        CU_ASSERT_EQUAL(test_heap_allocations(), allocations);
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
        CU_ASSERT_EQUAL(faults, 0);
#endif
        REQUIRE_OK(status);
        rn_processor_close(processor);
        free_detector(&loaded);
    }
}

static void planar_channels_work_in_place_and_may_be_left_out(void)
{
    static float left[FRAMES];
    static float right[FRAMES];
    rn_model *model = build_splitter();
    rn_processor *processor = open_splitter(model);

    memcpy(right, signal, sizeof right);
    for (size_t done = 0, count = 0; done < FRAMES; done += count) {
        count = (size_t)test_random_int(0, 700);
        count = count < FRAMES - done ? count : FRAMES - done;
        REQUIRE_OK(rn_processor_run(processor, (const float *[]){right + done},
                                    (float *[]){left + done, right + done}, count));
    }
    CU_ASSERT(is_late_signal(left, 1, 1) && is_late_signal(right, 1, -1));

    rn_processor_reset(processor);
    REQUIRE_OK(
        rn_processor_run(processor, (const float *[]){signal}, (float *[]){NULL, left}, FRAMES));
    CU_ASSERT(is_late_signal(left, 1, -1));

    REQUIRE_OK(rn_processor_run(processor, NULL, (float *[]){left, NULL}, 1));
    CU_ASSERT_EQUAL(left[0], 0);
    rn_processor_close(processor);
    rn_model_free(model);
}

static void a_wider_interleaved_output_may_lie_over_its_input(void)
{
    static float samples[2 * FRAMES];
    rn_model *model = build_splitter();
    rn_processor *processor = open_splitter(model);

    memcpy(samples, signal, sizeof signal);
    REQUIRE_OK(rn_processor_run_interleaved(processor, samples, samples, FRAMES));
    CU_ASSERT(is_late_signal(samples, 2, 1) && is_late_signal(samples + 1, 2, -1));

    rn_processor_close(processor);
    rn_model_free(model);
}

static void after_a_failure_the_output_is_silent_until_a_reset(void)
{
    static float output[2 * FRAMES];
    static const float silence[2 * FRAMES];
    rn_model *model = build_splitter();
    rn_processor *processor = open_splitter(model);

    for (int is_cancelled = 1; is_cancelled >= 0; is_cancelled--) {
        output[0] = output[2 * FRAMES - 1] = 1;
        rn_stream_set_cancelled(rn_processor_stream(processor), is_cancelled);
        CHECK_FAILS(rn_processor_run_interleaved(processor, signal, output, FRAMES), RN_CANCELLED,
                    is_cancelled ? "cancelled" : "reset it");
        CU_ASSERT(memcmp((void *)output, (const void *)silence, sizeof output) == 0);
    }

    rn_processor_reset(processor);
    REQUIRE_OK(rn_processor_run_interleaved(processor, signal, output, FRAMES));
    CU_ASSERT(is_late_signal(output, 2, 1));
    rn_processor_close(processor);
    rn_model_free(model);
}

static size_t allocations_to_grant;

static bool refuses_one(void)
{
    return allocations_to_grant-- == 0;
}

static void any_allocation_of_an_open_or_a_clone_may_fail(void)
{
    detector loaded = load_detector(true);
    rn_processor *first = NULL;
    REQUIRE_OK(open_detector(&loaded, &first));

    for (int clones = 0; clones < 2; clones++) {
        rn_processor *processor = NULL;
        for (size_t granted = 0; !processor; granted++) {
            allocations_to_grant = granted;
            test_heap_refuses = refuses_one;
            rn_status status =
                clones ? rn_processor_clone(first, &processor) : open_detector(&loaded, &processor);
            test_heap_refuses = NULL;

            REQUIRE(status == (processor ? RN_OK : RN_OUT_OF_MEMORY));
            CU_ASSERT(!processor || granted > 0);
        }
        rn_processor_close(processor);
    }
    rn_processor_close(first);
    free_detector(&loaded);
}

const test_case test_cases[] = {
    TEST(no_block_takes_a_page_fault_or_allocates),
    TEST(planar_channels_work_in_place_and_may_be_left_out),
    TEST(a_wider_interleaved_output_may_lie_over_its_input),
    TEST(after_a_failure_the_output_is_silent_until_a_reset),
    TEST(any_allocation_of_an_open_or_a_clone_may_fail),
    {0},
};
