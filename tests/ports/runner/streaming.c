/* Streams a data set in several chunkings, and compares their bits. */
#include "tests/ports/runner/case.h"

#include <stdlib.h>
#include <string.h>

enum {
    CACHE_FRAMES = 2000
};

typedef struct {
    size_t frames; /* of each push; 0 for sizes that vary */
    int64_t quantum;
    int threads;
    bool spreads;
} chunking;

static const chunking chunkings[] = {
    {.frames = 1, .threads = 1},
    {.frames = 7, .quantum = 1, .threads = 1},
    {.frames = 160, .threads = 2},
    {.frames = 0, .quantum = 5, .threads = 1},
    {.frames = 3, .threads = 1, .spreads = true},
};

/* A tensor's frames, one after another, and how many of them have been pushed or pulled. */
typedef struct {
    char *bytes;
    size_t frame_size;
    size_t count;
    size_t done;
} signal;

typedef struct {
    const data_set *set;
    rn_stream *stream;
    signal inputs[MOST_PORTS];
    signal outputs[MOST_PORTS];
} passage;

/* Copies a tensor's elements into the order of its frames, or back. */
static void reorder(char *target, const char *source, const rn_tensor *tensor, int axis,
                    bool makes_frames)
{
    const int64_t *shape = rn_tensor_shape(tensor);
    size_t frames = axis < 0 ? 1 : (size_t)shape[axis];
    size_t rows = 1;
    for (int i = 0; i < axis; i++) {
        rows *= (size_t)shape[i];
    }

    for (size_t i = 0; i < rows * frames; i++) {
        size_t size = rn_tensor_bytes(tensor) / (rows * frames);
        size_t in_frames = i % frames * rows + i / frames;
        memcpy(target + (makes_frames ? in_frames : i) * size,
               source + (makes_frames ? i : in_frames) * size, size);
    }
}

/* There is room for one frame too many, so that a stream that makes one is found out. */
static rn_status allocate_signal(signal *frames, const rn_tensor *frame, const rn_tensor *whole,
                                 int axis)
{
    frames->frame_size = rn_tensor_bytes(frame);
    frames->count = axis < 0 ? 1 : (size_t)rn_tensor_shape(whole)[axis];
    if (frames->count * frames->frame_size != rn_tensor_bytes(whole)) {
        return rn_fail(RN_BAD_INPUT, "a frame has the wrong size");
    }

    frames->bytes = calloc(frames->count + 1, frames->frame_size + 1);
    return frames->bytes != NULL ? RN_OK : rn_fail(RN_OUT_OF_MEMORY, "no memory for frames");
}

static rn_status allocate_signals(passage *pass)
{
    const data_set *set = pass->set;

    for (size_t i = 0; i < rn_model_input_count(set->model); i++) {
        const rn_tensor *frame = rn_stream_input_frame(pass->stream, i);
        if (frame != NULL) {
            int axis = rn_stream_input_axis(pass->stream, i);
            TRY(allocate_signal(&pass->inputs[i], frame, set->inputs[i], axis));
            reorder(pass->inputs[i].bytes, rn_tensor_data(set->inputs[i]), set->inputs[i], axis,
                    true);
        }
    }
    for (size_t i = 0; i < rn_model_output_count(set->model); i++) {
        TRY(allocate_signal(&pass->outputs[i], rn_stream_output_frame(pass->stream, i),
                            set->expected[i], rn_stream_output_axis(pass->stream, i)));
    }
    return RN_OK;
}

/* An input without the time axis is static. The other named axes take this data set's sizes. */
static rn_status describe_input(rn_stream_options *options, const rn_port *port,
                                const rn_tensor *value, const char *symbol)
{
    const rn_declared_axis *axes = NULL;
    int rank = rn_port_declared_shape(port, &axes);
    bool is_streamed = false;

    for (int axis = 0; axis < rank; axis++) {
        if (strcmp(axes[axis].symbol, symbol) == 0) {
            is_streamed = true;
        } else if (axes[axis].symbol[0] != '\0') {
            TRY(rn_stream_options_pin_dim(options, axes[axis].symbol,
                                          rn_tensor_shape(value)[axis]));
        }
    }
    return is_streamed ? RN_OK : rn_stream_options_set_input(options, rn_port_name(port), value);
}

static rn_status open_stream(passage *pass, rn_stream_options *options, const char *symbol,
                             chunking way)
{
    const rn_model *model = pass->set->model;
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        TRY(describe_input(options, rn_model_input(model, i), pass->set->inputs[i], symbol));
    }

    TRY(rn_stream_options_add_axis(options, symbol));
    TRY(rn_stream_options_set_capacity(options, CACHE_FRAMES));
    TRY(rn_stream_options_set_quantum(options, way.quantum));
    TRY(rn_stream_options_set_threads(options, way.threads));
    rn_stream_options_set_spread(options, way.spreads);
    return rn_stream_open(model, options, &pass->stream);
}

/* These two add the frames that they move to `moved`. */
static rn_status push_all(passage *pass, size_t chunk, size_t *moved)
{
    for (size_t i = 0; i < rn_model_input_count(pass->set->model); i++) {
        signal *input = &pass->inputs[i];
        size_t left = input->count - input->done;
        size_t taken = 0;
        if (left > 0) {
            TRY(rn_stream_push(pass->stream, i, input->bytes + input->done * input->frame_size,
                               chunk < left ? chunk : left, &taken));
        }
        input->done += taken;
        *moved += taken;
    }
    return RN_OK;
}

static rn_status pull_all(passage *pass, size_t *moved)
{
    for (size_t i = 0; i < rn_model_output_count(pass->set->model); i++) {
        signal *output = &pass->outputs[i];
        size_t pulled = 0;
        TRY(rn_stream_pull(pass->stream, i, output->bytes + output->done * output->frame_size,
                           output->count + 1 - output->done, &pulled));
        output->done += pulled;
        *moved += pulled;
    }
    return RN_OK;
}

static rn_status stream_signals(passage *pass, chunking way)
{
    size_t moved = 1;
    for (size_t round = 0; moved > 0; round++) {
        moved = 0;
        TRY(push_all(pass, way.frames > 0 ? way.frames : 1 + round * round % 61, &moved));
        TRY(pull_all(pass, &moved));
    }

    TRY(rn_stream_flush(pass->stream));
    do {
        moved = 0;
        TRY(pull_all(pass, &moved));
    } while (moved > 0);
    return RN_OK;
}

/* The first chunking leaves its result in `first`, and is held to the expected one. */
static rn_status check_output(const passage *pass, size_t index, rn_tensor **first)
{
    const signal *output = &pass->outputs[index];
    if (output->done != output->count) {
        return rn_fail(RN_BAD_INPUT, "output %zu has %zu frames but should have %zu", index,
                       output->done, output->count);
    }

    rn_tensor *result = NULL;
    TRY(rn_tensor_clone(pass->set->expected[index], &result));
    reorder(rn_tensor_mutable_data(result), output->bytes, result,
            rn_stream_output_axis(pass->stream, index), false);
    if (*first == NULL) {
        *first = result;
        return data_set_check_output(pass->set, index, result);
    }

    int order = memcmp(rn_tensor_data(result), rn_tensor_data(*first), rn_tensor_bytes(result));
    rn_tensor_free(result);
    return order == 0 ? RN_OK
                      : rn_fail(RN_BAD_INPUT, "the bits of output %zu depend on chunks", index);
}

static bool check_chunking(const data_set *set, const char *symbol, chunking way,
                           rn_tensor **firsts)
{
    passage pass = {.set = set};
    rn_stream_options *options = NULL;
    bool ok = rn_stream_options_create(&options) == RN_OK &&
              open_stream(&pass, options, symbol, way) == RN_OK &&
              allocate_signals(&pass) == RN_OK && stream_signals(&pass, way) == RN_OK;

    for (size_t i = 0; ok && i < rn_model_output_count(set->model); i++) {
        ok = check_output(&pass, i, &firsts[i]) == RN_OK;
    }

    for (size_t i = 0; i < MOST_PORTS; i++) {
        free(pass.inputs[i].bytes);
        free(pass.outputs[i].bytes);
    }
    rn_stream_close(pass.stream);
    rn_stream_options_free(options);
    return ok;
}

rn_status data_set_stream(const data_set *set, const char *symbol)
{
    rn_tensor *firsts[MOST_PORTS] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < sizeof chunkings / sizeof *chunkings; i++) {
        ok = check_chunking(set, symbol, chunkings[i], firsts);
    }

    for (size_t i = 0; i < MOST_PORTS; i++) {
        rn_tensor_free(firsts[i]);
    }
    return ok ? RN_OK : RN_BAD_INPUT;
}
