/* The part of a stream that runs whole, when time is an output's axis. cut.h has the terms. */
#ifndef RN_STREAM_FRONT_H
#define RN_STREAM_FRONT_H

#include "runtime/stream/cut/cut.h"
#include "runtime/stream/stream.h"

struct rn_front {
    const rn_executable *executable;
    const rn_cut_request *request;
    const rn_cut *cut;

    rn_arena store;
    rn_environment environment; /* with the stream's workers */
    rn_executor *executor;

    /* For each input of the request. One that has no value yet has no dtype. */
    rn_tensor *inputs;
    rn_buffer *input_data;

    /* The results for the current signal. */
    bool has_run;
    int64_t length;
    rn_buffer *signals; /* for each input of the back; all the frames of a streamed one */
};

/* Gives the stream a front, which holds the executable. rn_front_close undoes even a failure. */
RN_MUST_CHECK rn_status rn_front_open(rn_stream *stream, const rn_executable *executable);
void rn_front_close(rn_stream *stream);

/* These copy values, and may allocate. */
RN_MUST_CHECK rn_status rn_front_set_input(rn_stream *stream, const char *name,
                                           const rn_tensor *value);
RN_MUST_CHECK rn_status rn_front_set_inputs(rn_stream *stream, const rn_stream_options *options);
RN_MUST_CHECK rn_status rn_front_copy(rn_stream *target, const rn_stream *source);

/* Unless it has for this signal, runs the front, and gives the back its static inputs. */
RN_MUST_CHECK rn_status rn_front_run(rn_stream *stream);

/* How much of the signal the back should have had, for an output to give `wanted` more frames. */
int64_t rn_front_next_end(const rn_stream *stream, size_t output, size_t wanted);

#endif
