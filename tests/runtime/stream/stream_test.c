/* The streaming API, on the bundled detector: strided convolutions and a GRU. */
#include "runnel/runnel.h"
#include "tests/support/harness.h"
#include "tests/support/heap.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOP = 160,
    FRAMES = 120,
    SAMPLES = FRAMES * HOP + 37,
};

static float audio[SAMPLES];

/* A stream, and how far it has got through `audio`. */
typedef struct {
    rn_stream *stream;
    size_t pushed;
    size_t pulled;
    float speech[FRAMES];
} listener;

static rn_model *load_detector(void)
{
    for (size_t i = 0; i < SAMPLES; i++) {
        audio[i] = (float)test_random_real(-0.3, 0.3);
    }

    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", NULL, &model));
    return model;
}

static rn_status open_with(const rn_model *model, int threads, int64_t quantum, rn_stream **stream)
{
    rn_stream_options *options = NULL;
    rn_status status = rn_stream_options_create(&options);
    status = status == RN_OK ? rn_stream_options_add_axis(options, "samples") : status;
    status = status == RN_OK ? rn_stream_options_set_threads(options, threads) : status;
    status = status == RN_OK ? rn_stream_options_set_quantum(options, quantum) : status;
    status = status == RN_OK ? rn_stream_open(model, options, stream) : status;
    rn_stream_options_free(options);
    return status;
}

static listener open_listener(const rn_model *model)
{
    listener opened = {0};
    REQUIRE_OK(open_with(model, 1, 0, &opened.stream));
    return opened;
}

static bool collect(listener *one)
{
    size_t count = 0;
    rn_status status =
        rn_stream_pull(one->stream, 0, one->speech + one->pulled, FRAMES - one->pulled, &count);
    one->pulled += count;
    return status == RN_OK;
}

/* These two record nothing with CUnit, so that they can run where only the library may. */
static bool listen_until(listener *one, size_t end, size_t chunk)
{
    bool works = true;
    while (works && one->pushed < end) {
        size_t count = end - one->pushed < chunk ? end - one->pushed : chunk;
        size_t taken = 0;
        works = rn_stream_push(one->stream, 0, audio + one->pushed, count, &taken) == RN_OK &&
                collect(one) && taken > 0;
        one->pushed += taken;
    }
    return works;
}

static bool listen_to_the_end(listener *one, size_t chunk)
{
    return listen_until(one, SAMPLES, chunk) && rn_stream_flush(one->stream) == RN_OK &&
           collect(one) && one->pulled == FRAMES;
}

static bool heard_the_same(const listener *one, const listener *other)
{
    return one->pulled == other->pulled &&
           memcmp((const void *)one->speech, (const void *)other->speech,
                  one->pulled * sizeof(float)) == 0;
}

static listener reference_listener(const rn_model *model)
{
    listener reference = open_listener(model);
    REQUIRE(listen_to_the_end(&reference, SAMPLES));
    rn_stream_close(reference.stream);
    reference.stream = NULL;
    return reference;
}

static void a_stream_gives_the_result_of_a_whole_run(void)
{
    rn_model *model = load_detector();
    listener streamed = reference_listener(model);

    rn_session *session = NULL;
    REQUIRE_OK(rn_session_create(model, &session));
    REQUIRE_OK(rn_session_bind(session, "audio", RN_F32, (int64_t[]){1, SAMPLES}, 2, audio));
    REQUIRE_OK(rn_session_run(session));

    const rn_tensor *whole = rn_session_output_at(session, 0);
    REQUIRE(rn_tensor_count(whole) == FRAMES);
    for (size_t i = 0; i < FRAMES; i++) {
        CU_ASSERT(
            test_is_close(streamed.speech[i], ((const float *)rn_tensor_data(whole))[i], 1e-5));
    }
    rn_session_free(session);
    rn_model_free(model);
}

static void the_bits_depend_on_no_chunk_quantum_or_thread_count(void)
{
    rn_model *model = load_detector();
    listener reference = reference_listener(model);

    for (int trial = 0; trial < 8; trial++) {
        listener one = {0};
        REQUIRE_OK(open_with(model, 1 + trial % 3, test_random_int(1, 9000), &one.stream));
        CU_ASSERT(listen_to_the_end(&one, (size_t)test_random_int(1, trial < 4 ? 50 : 20000)));
        CU_ASSERT(heard_the_same(&one, &reference));
        rn_stream_close(one.stream);
    }
    rn_model_free(model);
}

static void each_frame_comes_as_soon_as_its_last_sample_has(void)
{
    rn_model *model = load_detector();
    listener one = open_listener(model);

    for (size_t samples = 1; samples <= 5 * HOP; samples++) {
        REQUIRE(listen_until(&one, samples, 1));
        CU_ASSERT_EQUAL(one.pulled, samples / HOP);
    }

    int64_t frames = 0;
    int64_t per = 0;
    rn_stream_output_rate(one.stream, 0, &frames, &per);
    CU_ASSERT(frames == 1 && per == HOP);
    CU_ASSERT_EQUAL(rn_stream_output_lookahead(one.stream, 0), 0);
    rn_stream_close(one.stream);
    rn_model_free(model);
}

static void a_caller_who_does_not_pull_meets_back_pressure_and_loses_nothing(void)
{
    rn_model *model = load_detector();
    listener reference = reference_listener(model);
    listener one = {0};
    REQUIRE_OK(open_with(model, 1, HOP, &one.stream));

    REQUIRE_OK(rn_stream_push(one.stream, 0, audio, SAMPLES, &one.pushed));
    CU_ASSERT(one.pushed >= HOP && one.pushed < SAMPLES);

    size_t taken = 1;
    REQUIRE_OK(rn_stream_push(one.stream, 0, audio + one.pushed, 1, &taken));
    CU_ASSERT_EQUAL(taken, 0);

    CU_ASSERT(collect(&one) && listen_to_the_end(&one, SAMPLES));
    CU_ASSERT(heard_the_same(&one, &reference));
    rn_stream_close(one.stream);
    rn_model_free(model);
}

static void a_clone_and_a_copy_go_on_from_the_same_point_and_a_reset_starts_again(void)
{
    rn_model *model = load_detector();
    listener reference = reference_listener(model);
    listener first = open_listener(model);
    REQUIRE(listen_until(&first, 4321, 100));

    listener clone = first;
    listener copy = first;
    REQUIRE_OK(rn_stream_clone(first.stream, &clone.stream));
    REQUIRE_OK(open_with(model, 1, 0, &copy.stream));
    REQUIRE_OK(rn_stream_copy(copy.stream, first.stream));

    rn_stream_reset(first.stream);
    first = (listener){.stream = first.stream};

    listener *all[] = {&first, &clone, &copy};
    for (size_t i = 0; i < 3; i++) {
        CU_ASSERT(listen_to_the_end(all[i], 333) && heard_the_same(all[i], &reference));
        rn_stream_close(all[i]->stream);
    }
    rn_model_free(model);
}

enum {
    GROUP = 70
};

/* Gives each stream a chunk of its own size, and returns whether any had samples left. */
static bool push_together(listener *group)
{
    rn_stream *streams[GROUP];
    const void *frames[GROUP];
    size_t counts[GROUP];
    size_t taken[GROUP];
    bool has_more = false;

    for (size_t i = 0; i < GROUP; i++) {
        size_t wanted = (size_t)test_random_int(0, 900);
        streams[i] = group[i].stream;
        frames[i] = audio + group[i].pushed;
        counts[i] = wanted < SAMPLES - group[i].pushed ? wanted : SAMPLES - group[i].pushed;
        has_more |= group[i].pushed < SAMPLES;
    }

    REQUIRE_OK(rn_stream_push_group(streams, GROUP, 0, frames, counts, taken));
    for (size_t i = 0; i < GROUP; i++) {
        group[i].pushed += taken[i];
        REQUIRE(collect(&group[i]));
    }
    return has_more;
}

static void grouped_streams_give_the_same_bits_wherever_each_began(void)
{
    rn_model *model = load_detector();
    listener reference = reference_listener(model);

    static listener group[GROUP];
    for (size_t i = 0; i < GROUP; i++) {
        group[i] = open_listener(model);
        REQUIRE(listen_until(&group[i], i * 211, SAMPLES));
    }
    while (push_together(group)) {
    }

    for (size_t i = 0; i < GROUP; i++) {
        CU_ASSERT(listen_to_the_end(&group[i], 1) && heard_the_same(&group[i], &reference));
        rn_stream_close(group[i].stream);
    }
    rn_model_free(model);
}

/* From here on any system call but an exit kills the process. */
static bool forbid_system_calls(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof filter / sizeof filter[0], filter};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

static bool streams_without_allocating(listener *one, rn_stream *spare)
{
    size_t allocations = test_heap_allocations();
    bool works = true;

    for (size_t chunk = 1; chunk < 4 * SAMPLES; chunk *= 7) {
        *one = (listener){.stream = one->stream};
        rn_stream_reset(one->stream);
        works &= listen_to_the_end(one, chunk) && rn_stream_copy(spare, one->stream) == RN_OK;
    }
    return works && test_heap_allocations() == allocations;
}

static void an_open_stream_makes_no_allocation_and_no_system_call(void)
{
    rn_model *model = load_detector();
    listener one = open_listener(model);
    listener spare = open_listener(model);

    pid_t child = fork();
    if (child == 0) {
        bool works = forbid_system_calls() && streams_without_allocating(&one, spare.stream);
        syscall(SYS_exit_group, works ? 0 : 1);
    }

    int exit_status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &exit_status, 0), child);
    CU_ASSERT_EQUAL(exit_status, 0);
    rn_stream_close(spare.stream);
    rn_stream_close(one.stream);
    rn_model_free(model);
}

static void a_push_leaves_the_callers_float_mode_as_it_was(void)
{
    rn_model *model = load_detector();
    listener one = open_listener(model);

    volatile float smallest_normal = 0x1p-126F;
    REQUIRE(listen_until(&one, 1000, 1000));
    CU_ASSERT(smallest_normal / 2 != 0);
    rn_stream_close(one.stream);
    rn_model_free(model);
}

typedef struct {
    const rn_model *model;
    listener one;
    bool works;
} thread_job;

static void *listen_on_a_thread(void *argument)
{
    thread_job *job = argument;
    job->works =
        open_with(job->model, 1, 0, &job->one.stream) == RN_OK && listen_to_the_end(&job->one, 500);
    rn_stream_close(job->one.stream);
    return NULL;
}

static void threads_can_open_streams_on_one_model_at_once(void)
{
    enum {
        THREADS = 6
    };

    rn_model *model = load_detector();
    thread_job jobs[THREADS] = {0};
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i].model = model;
        REQUIRE(pthread_create(&threads[i], NULL, listen_on_a_thread, &jobs[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
    }

    listener reference = reference_listener(model);
    for (int i = 0; i < THREADS; i++) {
        CU_ASSERT(jobs[i].works && heard_the_same(&jobs[i].one, &reference));
    }
    rn_model_free(model);
}

static void misuse_is_refused_and_leaves_the_stream_usable(void)
{
    rn_model *model = load_detector();
    listener one = open_listener(model);
    rn_stream *unlike = NULL;
    REQUIRE_OK(open_with(model, 1, 77, &unlike));

    size_t count = 0;
    CHECK_FAILS(rn_stream_push(one.stream, 1, audio, 1, &count), RN_BAD_INPUT, "no input 1");
    CHECK_FAILS(rn_stream_pull(one.stream, 3, NULL, 1, &count), RN_BAD_INPUT, "no output 3");
    CHECK_FAILS(rn_stream_copy(unlike, one.stream), RN_BAD_INPUT, "different models or options");
    REQUIRE_OK(rn_stream_push(one.stream, 0, NULL, 0, &count));

    CU_ASSERT(listen_to_the_end(&one, 1000));
    CHECK_FAILS(rn_stream_push(one.stream, 0, audio, 1, &count), RN_BAD_INPUT, "has been flushed");
    rn_stream_close(unlike);
    rn_stream_close(one.stream);
    rn_model_free(model);
}

const test_case test_cases[] = {
    TEST(a_stream_gives_the_result_of_a_whole_run),
    TEST(the_bits_depend_on_no_chunk_quantum_or_thread_count),
    TEST(each_frame_comes_as_soon_as_its_last_sample_has),
    TEST(a_caller_who_does_not_pull_meets_back_pressure_and_loses_nothing),
    TEST(a_clone_and_a_copy_go_on_from_the_same_point_and_a_reset_starts_again),
    TEST(grouped_streams_give_the_same_bits_wherever_each_began),
    TEST(an_open_stream_makes_no_allocation_and_no_system_call),
    TEST(a_push_leaves_the_callers_float_mode_as_it_was),
    TEST(threads_can_open_streams_on_one_model_at_once),
    TEST(misuse_is_refused_and_leaves_the_stream_usable),
    {0},
};
