/* Gives the frames of a stream's output their times. */
#include "runnel/result.h"

#include <math.h>

double rn_frame_seconds(const rn_stream *stream, size_t output, int64_t frame, int sample_rate)
{
    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, output, &frames, &input_frames);
    if (frames == 0 || sample_rate <= 0) {
        return NAN;
    }
    return (double)frame * (double)input_frames / ((double)frames * sample_rate);
}
