/*
 * Fuzzes streams, with models that tests/fuzz/mutator.c has edited. A signal goes through one
 * stream in large pieces, and then in small ones through a group of that stream and its clone. All
 * three must give the same frames.
 */
#include "tests/fuzz/feeds.h"

#include "runtime/base/integer.h"
#include "runtime/base/table.h"
#include "runtime/tensor/tensor.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_PORTS = 6,
    MOST_FRAMES = 48,
    MOST_PULLED = 4096,
    LARGEST_FRAME = 16 * 1024,
};

typedef struct {
    const rn_model *model;
    rn_tensor *frames[MOST_PORTS]; /* NULL for an input that is not streamed */
    size_t length;
} signal_frames;

/* A stream, how much of the signal it has taken, and a digest of all that it has given. */
typedef struct {
    rn_stream *stream;
    size_t taken[MOST_PORTS];
    uint64_t digests[MOST_PORTS];
    size_t pulled;
} listener;

/* The axis called "time", or else any one of the first input. */
static int time_axis_of(const rn_model *model, size_t input, fuzz_choices *choices)
{
    const rn_port *port = rn_model_input(model, input);
    for (int axis = 0; axis < rn_port_rank(port); axis++) {
        char symbol[sizeof "time"];
        if (rn_dim_print(rn_port_dim(port, axis), symbol, sizeof symbol) < sizeof symbol &&
            symbol[0] == 't') {
            return axis;
        }
    }
    bool needs_one = input == 0 && rn_port_rank(port) > 0;
    return needs_one ? (int)fuzz_choose(choices, (size_t)rn_port_rank(port)) : -1;
}

/* Setters may refuse what is chosen here, and the stream then goes without it. */
static void describe_input(const rn_model *model, size_t input, bool runs_in_steps,
                           rn_stream_options *options, fuzz_choices *choices)
{
    const rn_port *port = rn_model_input(model, input);
    const char *name = rn_port_name(port);
    int axis = time_axis_of(model, input, choices);

    if (axis >= 0) {
        char place[256];
        snprintf(place, sizeof place, "%s:%d", name, axis);
        fuzz_succeeded(rn_stream_options_add_axis(options, place));

        int64_t window = rn_port_size(port, axis);
        window = window >= 0 ? window : (int64_t)fuzz_choose(choices, 6);
        if (runs_in_steps) {
            int64_t hop = 1 + (int64_t)fuzz_choose(choices, 2);
            fuzz_succeeded(rn_stream_options_set_window(options, name, window, hop));
        }
        return;
    }

    const rn_port *state = rn_model_output(model, fuzz_choose(choices, 4));
    rn_tensor *value = feed_for_port(model, port, 0, choices);
    if (runs_in_steps && state != NULL) {
        fuzz_succeeded(rn_stream_options_bind_state(options, rn_port_name(state), name));
    } else if (value != NULL) {
        fuzz_succeeded(rn_stream_options_set_input(options, name, value));
    }
    rn_tensor_free(value);
}

static rn_stream *open_stream(const rn_model *model, fuzz_choices *choices)
{
    rn_stream_options *options = NULL;
    FUZZ_CHECK(rn_stream_options_create(&options) == RN_OK);

    bool runs_in_steps = fuzz_choose(choices, 6) == 0;
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        describe_input(model, i, runs_in_steps, options, choices);
    }

    int64_t modulus = fuzz_choose(choices, 8) > 0 ? 1 : 2 + (int64_t)fuzz_choose(choices, 3);
    fuzz_succeeded(rn_stream_options_set_remainder(options, modulus, 0));
    fuzz_succeeded(rn_stream_options_set_quantum(options, (int64_t)fuzz_choose(choices, 8)));
    fuzz_succeeded(rn_stream_options_set_capacity(options, (int64_t)fuzz_choose(choices, 100)));

    rn_stream *stream = NULL;
    if (fuzz_succeeded(rn_stream_open(model, options, &stream))) {
        FUZZ_CHECK(rn_stream_set_time_limit(stream, FUZZ_TIME_LIMIT) == RN_OK);
    }
    rn_stream_options_free(options);
    return stream;
}

/* False when its frames would be too large. */
static bool make_signal(signal_frames *signal, const rn_stream *stream, fuzz_choices *choices)
{
    const rn_model *model = signal->model;
    signal->length = fuzz_choose(choices, MOST_FRAMES);

    bool fits = true;
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_tensor *frame = rn_stream_input_frame(stream, i);
        if (frame != NULL) {
            int64_t shape[] = {(int64_t)signal->length, (int64_t)rn_tensor_count(frame)};
            signal->frames[i] = feed_of_shape(model, rn_model_input(model, i), shape, 2, choices);
            fits &= signal->frames[i] != NULL;
        }
    }
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const rn_tensor *frame = rn_stream_output_frame(stream, i);
        fits &= frame == NULL || rn_tensor_bytes(frame) <= LARGEST_FRAME;
    }
    return fits;
}

/* Which NaN an instruction gives may depend on the order of its operands, so all count as one. */
static uint64_t digest_frame(uint64_t digest, const rn_tensor *frame, const void *data)
{
    static double numbers[LARGEST_FRAME];
    size_t count = rn_tensor_count(frame);
    rn_convert(numbers, RN_F64, data, frame->dtype, count);

    for (size_t i = 0; i < count; i++) {
        numbers[i] = isnan(numbers[i]) ? NAN : numbers[i];
    }
    return rn_hash(digest, numbers, count * sizeof(double));
}

static bool pull_all(listener *member, const rn_model *model)
{
    static char data[LARGEST_FRAME];

    for (bool has_more = true; has_more && member->pulled < MOST_PULLED;) {
        has_more = false;
        for (size_t i = 0; i < rn_model_output_count(model); i++) {
            const rn_tensor *frame = rn_stream_output_frame(member->stream, i);
            size_t pulled = 0;
            if (frame != NULL &&
                !fuzz_succeeded(rn_stream_pull(member->stream, i, data, 1, &pulled))) {
                return false;
            }
            if (pulled > 0) {
                member->digests[i] = digest_frame(member->digests[i], frame, data);
                member->pulled++;
                has_more = true;
            }
        }
    }
    return member->pulled < MOST_PULLED;
}

/* Offers each member of the group up to `chunk` more frames of one input. */
static bool push(listener *group, size_t count, const signal_frames *signal, size_t input,
                 size_t chunk, bool *has_taken)
{
    const rn_tensor *all = signal->frames[input];
    rn_stream *streams[2];
    const void *frames[2];
    size_t counts[2];
    size_t taken[2];

    for (size_t i = 0; i < count; i++) {
        size_t done = group[i].taken[input];
        streams[i] = group[i].stream;
        frames[i] = (char *)all->data + done * rn_tensor_bytes(all) / RN_MAX(signal->length, 1);
        counts[i] = RN_MIN(chunk + i, signal->length - done);
    }
    bool ok = fuzz_succeeded(rn_stream_push_group(streams, count, input, frames, counts, taken));

    for (size_t i = 0; i < count; i++) {
        group[i].taken[input] += taken[i];
        *has_taken |= taken[i] > 0;
        ok = ok && pull_all(&group[i], signal->model);
    }
    return ok;
}

/* Whether the group took all of the signal, and gave all that follows from it. */
static bool listen(listener *group, size_t count, const signal_frames *signal, size_t chunk)
{
    size_t input_count = rn_model_input_count(signal->model);
    bool ok = true;

    for (bool has_taken = true; ok && has_taken;) {
        has_taken = false;
        for (size_t i = 0; ok && i < input_count; i++) {
            ok = signal->frames[i] == NULL || push(group, count, signal, i, chunk, &has_taken);
        }
    }

    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < input_count; j++) {
            ok = ok && (signal->frames[j] == NULL || group[i].taken[j] == signal->length);
        }
        ok = ok && fuzz_succeeded(rn_stream_flush(group[i].stream)) &&
             pull_all(&group[i], signal->model);
    }
    return ok;
}

static bool draws_numbers(const rn_model *model)
{
    static char report[64 * 1024];
    static const char *const operators[] = {"\"Random", "\"Bernoulli", "\"Multinomial",
                                            "\"Dropout"};

    bool may_draw = rn_model_report(model, report, sizeof report) >= sizeof report;
    for (size_t i = 0; i < RN_COUNT_OF(operators); i++) {
        may_draw |= strstr(report, operators[i]) != NULL;
    }
    return may_draw;
}

static void compare_chunkings(rn_stream *stream, const signal_frames *signal, fuzz_choices *choices)
{
    listener alone = {.stream = stream};
    bool is_complete = listen(&alone, 1, signal, MOST_FRAMES);

    listener group[2] = {{.stream = stream}};
    rn_stream_reset(stream);
    if (!fuzz_succeeded(rn_stream_clone(stream, &group[1].stream))) {
        return;
    }
    is_complete &= listen(group, 2, signal, 1 + fuzz_choose(choices, 4));
    rn_stream_close(group[1].stream);

    for (size_t i = 0; is_complete && i < MOST_PORTS; i++) {
        bool is_same =
            group[0].digests[i] == alone.digests[i] && group[1].digests[i] == alone.digests[i];
        FUZZ_CHECK(is_same || draws_numbers(signal->model));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    fuzz_choices choices = fuzz_choices_for(bytes, size);
    rn_options *options = fuzz_options(&choices);

    rn_model *model = NULL;
    bool fits = fuzz_succeeded(rn_model_load_memory(bytes, size, options, &model)) &&
                rn_model_input_count(model) <= MOST_PORTS &&
                rn_model_output_count(model) <= MOST_PORTS;
    rn_stream *stream = fits ? open_stream(model, &choices) : NULL;

    signal_frames signal = {.model = model};
    if (stream != NULL && make_signal(&signal, stream, &choices)) {
        compare_chunkings(stream, &signal, &choices);
    }

    for (size_t i = 0; i < MOST_PORTS; i++) {
        rn_tensor_free(signal.frames[i]);
    }
    rn_stream_close(stream);
    rn_model_free(model);
    rn_options_free(options);
    return 0;
}
