/* The steps that load, run and stream a case's model. A handle that is there is used again. */
#include "runtime/base/status.h"
#include "tests/faults/probe/tour.h"

#include <string.h>

enum {
    CAPACITY = 2048,
    ROOM = 4096, /* bytes for pulled frames */
};

static rn_status choose_options(tour *trip)
{
    if (trip->options == NULL) {
        RN_TRY(rn_options_create(&trip->options));
    }
    rn_options_set_allocator(trip->options, test_allocate, test_release, &trip->counts);
    rn_options_set_thread_pool(trip->options, trip->pool);
    return rn_options_set_threads(trip->options, trip->threads);
}

static rn_status load(tour *trip)
{
    RN_TRY(rn_model_load(trip->subject->model_path, trip->options, &trip->loaded));
    trip->model = trip->loaded;
    return RN_OK;
}

const tour_step tour_loading[] = {STEP(choose_options), STEP(load), {0}};

static rn_status open_session(tour *trip)
{
    if (trip->session != NULL) {
        return RN_OK;
    }
    RN_TRY(rn_session_create(trip->model, &trip->session));
    return rn_session_set_threads(trip->session, trip->threads);
}

static rn_status run_set(tour *trip, size_t set)
{
    for (size_t i = 0; i < rn_model_input_count(trip->model); i++) {
        RN_TRY(rn_session_bind_tensor(trip->session, i, trip->subject->inputs[set][i]));
    }

    rn_session_set_seed(trip->session, 0);
    RN_TRY(rn_session_run(trip->session));

    for (size_t i = 0; i < rn_model_output_count(trip->model); i++) {
        tour_note_tensor(trip, rn_session_output_at(trip->session, i));
    }
    return RN_OK;
}

static rn_status run(tour *trip)
{
    for (size_t set = 0; set < trip->subject->set_count; set++) {
        RN_TRY(run_set(trip, set));
    }
    return RN_OK;
}

static bool has_same_type(const rn_port *one, const rn_port *other)
{
    bool is_same =
        rn_port_dtype(one) == rn_port_dtype(other) && rn_port_rank(one) == rn_port_rank(other);
    for (int axis = 0; is_same && axis < rn_port_rank(one); axis++) {
        is_same = rn_port_size(one, axis) == rn_port_size(other, axis);
    }
    return is_same;
}

/* A default is fed the first input's value, if that suits it. */
static rn_status feed_default(tour *trip)
{
    const rn_port *port = rn_model_default_input_at(trip->model, 0);
    size_t index = rn_model_input_count(trip->model);
    if (port == NULL || index == 0 || !has_same_type(port, rn_model_input(trip->model, 0))) {
        return RN_OK;
    }

    RN_TRY(rn_session_bind_tensor(trip->session, index, trip->subject->inputs[0][0]));

    /* Even after a cancel, or the next tour would run with this value. */
    rn_status status = run_set(trip, 0);
    RN_TRY(rn_session_unbind(trip->session, rn_port_name(port)));
    return status;
}

static rn_status report(tour *trip)
{
    /* The length is enough to show that no failure changed what the optimizer did. */
    size_t length = rn_model_report(trip->model, NULL, 0);
    tour_note(trip, &length, sizeof length);
    return RN_OK;
}

static rn_status choose_stream_options(tour *trip)
{
    const char *axis = rn_model_metadata(trip->model, "axis");
    const char *state = rn_model_metadata(trip->model, "state");
    if (axis == NULL) {
        return RN_OK;
    }

    if (trip->stream_options == NULL) {
        RN_TRY(rn_stream_options_create(&trip->stream_options));
    }
    rn_stream_options *options = trip->stream_options;

    if (state != NULL) {
        const char *next = rn_port_name(rn_model_output(trip->model, 1));
        RN_TRY(rn_stream_options_bind_state(options, next, state));
    }

    /* An axis of the form OUTPUT:INDEX takes the last data set whole. */
    for (size_t i = 0; strchr(axis, ':') != NULL && i < rn_model_input_count(trip->model); i++) {
        const rn_tensor *value = trip->subject->inputs[trip->subject->set_count - 1][i];
        const char *name = rn_port_name(rn_model_input(trip->model, i));
        RN_TRY(rn_stream_options_set_input(options, name, value));
    }
    RN_TRY(rn_stream_options_add_axis(options, axis));
    RN_TRY(rn_stream_options_set_capacity(options, CAPACITY));
    RN_TRY(rn_stream_options_set_quantum(options, trip->quantum));
    return rn_stream_options_set_threads(options, trip->threads);
}

static rn_status open_stream(tour *trip)
{
    bool is_wanted = trip->stream_options != NULL && trip->stream == NULL;
    return is_wanted ? rn_stream_open(trip->model, trip->stream_options, &trip->stream) : RN_OK;
}

/* A stream on its way through the signal. Its digest does not depend on how frames are batched. */
typedef struct {
    rn_stream *stream;
    size_t done;
    tour notes;
} listener;

static rn_status pull(listener *ear)
{
    size_t frame_size = rn_tensor_bytes(rn_stream_output_frame(ear->stream, 0));
    char frames[ROOM];

    for (size_t pulled = 1; pulled > 0;) {
        RN_TRY(rn_stream_pull(ear->stream, 0, frames, ROOM / frame_size, &pulled));
        tour_note(&ear->notes, frames, pulled * frame_size);
    }
    return RN_OK;
}

/* Pushes to one or two streams as a group, until both have had `end` frames. */
static rn_status push_until(listener *ears, size_t count, const char *signal, size_t end)
{
    size_t frame_size = rn_tensor_bytes(rn_stream_input_frame(ears[0].stream, 0));

    while (ears[0].done < end || ears[count - 1].done < end) {
        rn_stream *streams[2];
        const void *frames[2];
        size_t counts[2];
        size_t taken[2];
        for (size_t i = 0; i < count; i++) {
            streams[i] = ears[i].stream;
            frames[i] = signal + ears[i].done * frame_size;
            counts[i] = end - ears[i].done;
        }

        RN_TRY(rn_stream_push_group(streams, count, 0, frames, counts, taken));
        for (size_t i = 0; i < count; i++) {
            ears[i].done += taken[i];
            RN_TRY(pull(&ears[i]));
        }
    }
    return RN_OK;
}

/* The last data set serves as a signal. Halfway through it, a clone joins the stream. */
static rn_status play(tour *trip)
{
    if (trip->stream == NULL) {
        return RN_OK;
    }

    const rn_tensor *input = trip->subject->inputs[trip->subject->set_count - 1][0];
    const char *signal = rn_tensor_data(input);
    const rn_tensor *frame = rn_stream_input_frame(trip->stream, 0);
    size_t length = frame != NULL ? rn_tensor_count(input) / rn_tensor_count(frame) : 0;

    rn_stream_reset(trip->stream);
    listener ears[2] = {{.stream = trip->stream}};
    RN_TRY(frame != NULL ? push_until(ears, 1, signal, length / 2)
                         : rn_stream_pull(trip->stream, 0, NULL, 1, &(size_t){0}));

    RN_TRY(trip->clone != NULL ? rn_stream_copy(trip->clone, trip->stream)
                               : rn_stream_clone(trip->stream, &trip->clone));
    ears[1] = ears[0];
    ears[1].stream = trip->clone;
    RN_TRY(frame != NULL ? push_until(ears, 2, signal, length) : RN_OK);

    for (size_t i = 0; i < 2; i++) {
        RN_TRY(rn_stream_flush(ears[i].stream));
        RN_TRY(pull(&ears[i]));
    }
    if (ears[0].notes.digest == 0) {
        give_up("%s: the stream gave nothing", trip->subject->folder);
    }

    tour_compare(trip, ears[1].notes.digest, ears[0].notes.digest);
    tour_note(trip, &ears[0].notes.digest, sizeof ears[0].notes.digest);
    return RN_OK;
}

const tour_step tour_using[] = {
    STEP(open_session),          STEP(run),         STEP(feed_default), STEP(report),
    STEP(choose_stream_options), STEP(open_stream), STEP(play),         {0},
};
