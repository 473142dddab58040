/*
 * Times one-frame pushes to a group of streams, each at its own point of a signal, and prints the
 * median microseconds per stream and frame.
 *
 *     time_streams MODEL AXIS STREAMS
 */
#include <runnel/runnel.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    MOST_STREAMS = 256,
    MOST_FLOATS = 4096,
    WARM_UP = 600,
    ROUNDS = 4000,
};

static rn_stream *streams[MOST_STREAMS];
static const void *frames[MOST_STREAMS];
static size_t counts[MOST_STREAMS];
static size_t taken[MOST_STREAMS];
static float input[MOST_FLOATS];
static float output[MOST_FLOATS];

static void check(rn_status status)
{
    if (status != RN_OK) {
        fprintf(stderr, "%s\n", rn_last_error());
        exit(EXIT_FAILURE);
    }
}

static void check_frame(const rn_tensor *frame)
{
    if (frame == NULL || rn_tensor_bytes(frame) > MOST_FLOATS * sizeof(float)) {
        check(rn_fail(RN_UNSUPPORTED, "the first input and output must stream, in small frames"));
    }
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void advance(size_t count)
{
    check(rn_stream_push_group(streams, count, 0, frames, counts, taken));

    for (size_t i = 0; i < count; i++) {
        size_t pulled = 0;
        check(rn_stream_pull(streams[i], 0, output, 1, &pulled));
    }
}

static void open_streams(const rn_model *model, const char *axis, size_t count)
{
    rn_stream_options *options = NULL;
    check(rn_stream_options_create(&options));
    check(rn_stream_options_add_axis(options, axis));

    /* Each stream joins one frame after the one before it. */
    for (size_t i = 0; i < count; i++) {
        check(rn_stream_open(model, options, &streams[i]));
        check_frame(rn_stream_input_frame(streams[i], 0));
        check_frame(rn_stream_output_frame(streams[i], 0));

        frames[i] = input;
        counts[i] = 1;
        advance(i + 1);
    }
    rn_stream_options_free(options);
}

int main(int argc, char **argv)
{
    size_t count = argc == 4 ? strtoul(argv[3], NULL, 10) : 0;
    if (count < 1 || count > MOST_STREAMS) {
        fprintf(stderr, "usage: time_streams MODEL AXIS STREAMS\n");
        return 2;
    }

    for (int i = 0; i < MOST_FLOATS; i++) {
        input[i] = (float)(i % 17) / 8 - 1;
    }

    rn_model *model = NULL;
    check(rn_model_load(argv[1], NULL, &model));
    open_streams(model, argv[2], count);

    static double times[ROUNDS];
    for (int round = -WARM_UP; round < ROUNDS; round++) {
        double start = now_us();
        advance(count);
        times[round < 0 ? 0 : round] = (now_us() - start) / (double)count;
    }

    qsort(times, ROUNDS, sizeof times[0], compare);
    printf("%.4f\n", times[ROUNDS / 2]);

    for (size_t i = 0; i < count; i++) {
        rn_stream_close(streams[i]);
    }
    rn_model_free(model);
    return 0;
}
