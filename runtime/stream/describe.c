/* What can be asked of an open stream. */
#include "runtime/stream/stream.h"

static const rn_inlet *inlet_of(const rn_stream *stream, size_t input)
{
    const rn_route *route = stream->route;
    bool is_pushed =
        input < route->model->input_count && route->setup->inputs[input].role == RN_ROLE_STREAMED;
    return is_pushed ? &route->inlets[input] : NULL;
}

static const rn_outlet *outlet_of(const rn_stream *stream, size_t output)
{
    const rn_route *route = stream->route;
    bool is_pulled = output < route->model->output_count && route->outlets[output].frame != NULL;
    return is_pulled ? &route->outlets[output] : NULL;
}

size_t rn_stream_state_size(const rn_stream *stream)
{
    return stream->route->state_size;
}

const rn_tensor *rn_stream_input_frame(const rn_stream *stream, size_t input)
{
    const rn_inlet *inlet = inlet_of(stream, input);
    return inlet != NULL ? inlet->frame : NULL;
}

const rn_tensor *rn_stream_output_frame(const rn_stream *stream, size_t output)
{
    const rn_outlet *outlet = outlet_of(stream, output);
    return outlet != NULL ? outlet->frame : NULL;
}

int rn_stream_input_axis(const rn_stream *stream, size_t input)
{
    const rn_inlet *inlet = inlet_of(stream, input);
    return inlet != NULL ? inlet->track.axis : RN_NO_AXIS;
}

int rn_stream_output_axis(const rn_stream *stream, size_t output)
{
    const rn_outlet *outlet = outlet_of(stream, output);
    return outlet != NULL ? outlet->operand.track.axis : RN_NO_AXIS;
}

void rn_stream_output_rate(const rn_stream *stream, size_t output, int64_t *frames,
                           int64_t *input_frames)
{
    const rn_outlet *outlet = outlet_of(stream, output);
    *frames = outlet != NULL ? outlet->rate.frames : 0;
    *input_frames = outlet != NULL ? outlet->rate.per : 1;
}

int64_t rn_stream_output_lookahead(const rn_stream *stream, size_t output)
{
    const rn_outlet *outlet = outlet_of(stream, output);
    return outlet != NULL ? outlet->lookahead : 0;
}

int64_t rn_stream_output_steady_lookahead(const rn_stream *stream, size_t output)
{
    const rn_outlet *outlet = outlet_of(stream, output);
    return outlet != NULL ? outlet->steady_lookahead : 0;
}
