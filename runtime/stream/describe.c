/* What can be asked of an open stream. */
#include "runtime/stream/cut/front.h"

static const rn_stream_input *pushed_input(const rn_stream *stream, size_t input)
{
    const rn_stream_plan *plan = stream->plan;
    bool is_pushed = stream->front == NULL && input < plan->model->input_count &&
                     plan->setup->inputs[input].role == RN_ROLE_STREAMED;
    return is_pushed ? &plan->inputs[input] : NULL;
}

static const rn_stream_output *pulled_output(const rn_stream *stream, size_t output)
{
    const rn_stream_plan *plan = stream->plan;
    bool is_pulled =
        output < plan->model->output_count && plan->outputs[output].frame != NULL &&
        (stream->front == NULL || rn_cut_request_output(stream->front->request, output) != NULL);
    return is_pulled ? &plan->outputs[output] : NULL;
}

size_t rn_stream_state_size(const rn_stream *stream)
{
    return stream->plan->state_size;
}

const rn_tensor *rn_stream_input_frame(const rn_stream *stream, size_t input)
{
    const rn_stream_input *stream_input = pushed_input(stream, input);
    return stream_input != NULL ? stream_input->frame : NULL;
}

const rn_tensor *rn_stream_output_frame(const rn_stream *stream, size_t output)
{
    const rn_stream_output *stream_output = pulled_output(stream, output);
    return stream_output != NULL ? stream_output->frame : NULL;
}

int rn_stream_input_axis(const rn_stream *stream, size_t input)
{
    const rn_stream_input *stream_input = pushed_input(stream, input);
    return stream_input != NULL ? stream_input->view.axis : RN_NO_AXIS;
}

int rn_stream_output_axis(const rn_stream *stream, size_t output)
{
    const rn_stream_output *stream_output = pulled_output(stream, output);
    return stream_output != NULL ? stream_output->operand.view.axis : RN_NO_AXIS;
}

int64_t rn_stream_input_rate(const rn_stream *stream, size_t input)
{
    return pushed_input(stream, input) != NULL ? stream->plan->setup->inputs[input].hop : 0;
}

int64_t rn_stream_hop(const rn_stream *stream)
{
    return stream->plan->period * rn_stream_plan_first_hop(stream->plan);
}

void rn_stream_output_rate(const rn_stream *stream, size_t output, int64_t *frames,
                           int64_t *input_frames)
{
    const rn_stream_output *stream_output = pulled_output(stream, output);
    *frames = stream_output != NULL ? stream_output->rate.frames : 0;
    *input_frames = stream_output != NULL ? stream_output->rate.per : 1;
}

int64_t rn_stream_output_lookahead(const rn_stream *stream, size_t output)
{
    const rn_stream_output *stream_output = pulled_output(stream, output);
    return stream_output != NULL ? stream_output->lookahead : 0;
}

int64_t rn_stream_output_steady_lookahead(const rn_stream *stream, size_t output)
{
    const rn_stream_output *stream_output = pulled_output(stream, output);
    return stream_output != NULL ? stream_output->steady_lookahead : 0;
}
