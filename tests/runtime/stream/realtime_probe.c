/*
 * Checks, on any float32 model with the axes "batch" and "time", what only the C API can show: that
 * open streams never allocate, and that streams in a group, or with their work spread, give the
 * bits of one that runs alone.
 *
 *     realtime_probe MODEL BATCH CAPACITY LENGTH...
 */
#include "runnel/runnel.h"
#include "runtime/base/table.h"
#include "tests/support/heap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    GROUP = 3,
    RUNNERS = 1 + GROUP + 1, /* one alone, a group, and one with its work spread */
    MOST_PORTS = 64,
    MOST_FLOATS = 1 << 20,
};

typedef struct {
    rn_stream *stream;
    size_t pushed[MOST_PORTS];
    uint64_t hashes[MOST_PORTS];
} runner;

static rn_model *model;
static float signal[MOST_FLOATS];
static float pulled[MOST_FLOATS];
static unsigned short seed[3];

static void require(bool condition, const char *fault)
{
    if (!condition) {
        fprintf(stderr, "%s\n", fault);
        exit(EXIT_FAILURE);
    }
}

static void check(rn_status status)
{
    require(status == RN_OK, rn_last_error());
}

static void set_static_input(rn_stream_options *options, const rn_port *port)
{
    int64_t shape[MOST_PORTS];
    for (int axis = 0; axis < rn_port_rank(port); axis++) {
        shape[axis] = rn_port_size(port, axis);
    }

    rn_tensor *value = NULL;
    check(rn_tensor_wrap(RN_F32, shape, rn_port_rank(port), signal, &value));
    check(rn_stream_options_set_input(options, rn_port_name(port), value));
    rn_tensor_free(value);
}

static void open_runners(runner *runners, size_t count, int64_t capacity)
{
    rn_stream_options *options = NULL;
    check(rn_stream_options_create(&options));
    check(rn_stream_options_add_axis(options, "time"));
    check(rn_stream_options_set_capacity(options, capacity));

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        if (strstr(rn_port_shape_text(rn_model_input(model, i)), "time") == NULL) {
            set_static_input(options, rn_model_input(model, i));
        }
    }
    for (size_t i = 0; i < count; i++) {
        rn_stream_options_set_spread(options, i + 1 == count);
        check(rn_stream_open(model, options, &runners[i].stream));
    }
    rn_stream_options_free(options);
}

/* Returns how many frames came. */
static size_t pull_all(runner *one)
{
    size_t total = 0;

    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        size_t size = rn_tensor_bytes(rn_stream_output_frame(one->stream, i));
        for (size_t count = 1; count > 0; total += count) {
            check(rn_stream_pull(one->stream, i, pulled, 1, &count));
            one->hashes[i] = count > 0 ? rn_hash(one->hashes[i], pulled, size) : one->hashes[i];
        }
    }
    return total;
}

/* Returns whether any stream has frames of this input still to take. */
static bool push_some(runner *runners, size_t count, size_t input, size_t length)
{
    const rn_tensor *frame = rn_stream_input_frame(runners->stream, input);
    rn_stream *streams[GROUP];
    const void *frames[GROUP];
    size_t counts[GROUP];
    size_t taken[GROUP];
    if (frame == NULL) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        size_t left = length - runners[i].pushed[input];
        size_t wanted = (size_t)(nrand48(seed) % (1L << (1 + nrand48(seed) % 9)));
        streams[i] = runners[i].stream;
        frames[i] = signal + runners[i].pushed[input] * rn_tensor_count(frame);
        counts[i] = wanted < left ? wanted : left;
    }
    check(rn_stream_push_group(streams, count, input, frames, counts, taken));

    bool has_more = false;
    for (size_t i = 0; i < count; i++) {
        runners[i].pushed[input] += taken[i];
        has_more |= runners[i].pushed[input] < length;
        pull_all(&runners[i]);
    }
    return has_more;
}

static void run_signal(runner *runners, size_t count, size_t length)
{
    for (size_t i = 0; i < count; i++) {
        runners[i] = (runner){.stream = runners[i].stream};
        rn_stream_reset(runners[i].stream);
    }

    for (bool has_more = true; has_more;) {
        has_more = false;
        for (size_t input = 0; input < rn_model_input_count(model); input++) {
            has_more |= push_some(runners, count, input, length);
        }
    }

    for (size_t i = 0; i < count; i++) {
        check(rn_stream_flush(runners[i].stream));
        while (pull_all(&runners[i]) > 0) {
        }
    }
}

int main(int argc, char **argv)
{
    require(argc > 4, "usage: realtime_probe MODEL BATCH CAPACITY LENGTH...");
    for (size_t i = 0; i < MOST_FLOATS; i++) {
        signal[i] = (float)(2 * erand48(seed) - 1);
    }

    static runner runners[RUNNERS];
    rn_options *options = NULL;
    check(rn_options_create(&options));
    check(rn_options_pin_dim(options, "batch", strtoll(argv[2], NULL, 10)));
    check(rn_model_load(argv[1], options, &model));
    rn_options_free(options);
    open_runners(runners, RUNNERS, strtoll(argv[3], NULL, 10));

    size_t allocations = test_heap_allocations();
    for (int i = 4; i < argc; i++) {
        size_t length = strtoul(argv[i], NULL, 10);
        run_signal(runners, 1, length);
        run_signal(runners + 1, GROUP, length);
        run_signal(runners + 1 + GROUP, 1, length);

        for (size_t j = 1; j < RUNNERS; j++) {
            require(memcmp(runners[j].hashes, runners[0].hashes, sizeof runners->hashes) == 0,
                    "a grouped or spread stream gave other bits than one alone");
        }
    }
    require(test_heap_allocations() == allocations, "an open stream allocated memory");

    for (size_t i = 0; i < RUNNERS; i++) {
        rn_stream_close(runners[i].stream);
    }
    rn_model_free(model);
    return 0;
}
