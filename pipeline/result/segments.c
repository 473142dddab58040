/* Turns a probability for each frame into segments. */
#include "pipeline/result/segments.h"

#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "pipeline/result/result.h"

#include <math.h>
#include <stdlib.h>

struct rn_segmenter {
    rn_segments_section section;

    /* So many frames last so many seconds. As one quotient, a gap would be rounded twice. */
    double frames;
    double seconds;

    int64_t next;  /* frame */
    int64_t begin; /* the frames of the open segment; there is none when they are equal */
    int64_t end;
    rn_time_segment found;
};

static rn_status take_section(const rn_segments_section *section, rn_segmenter *segmenter)
{
    segmenter->section = section ? *section : (rn_segments_section)RN_SEGMENTS_DEFAULTS;
    if (isnan(segmenter->section.threshold) || !isgreaterequal(segmenter->section.max_gap, 0)) {
        return STATUS_REFUSE("segments need a threshold that is a number, and a gap of 0 or more");
    }
    return RN_OK;
}

static bool holds_numbers(const rn_tensor *tensor)
{
    return rn_element_kind_of(rn_tensor_dtype(tensor)) != ELEMENT_UNKNOWN;
}

static rn_status take_rate(const rn_stream *stream, size_t output, int sample_rate,
                           rn_segmenter *segmenter)
{
    const rn_tensor *frame = rn_stream_output_frame(stream, output);
    if (!frame) {
        return STATUS_REFUSE("segments need an output that the stream gives");
    }
    if (rn_tensor_count(frame) != 1 || !holds_numbers(frame)) {
        return STATUS_REFUSE("segments need one number a frame, but its frames are %s",
                             rn_shape_as_text(frame).text);
    }
    if (sample_rate <= 0) {
        return STATUS_REFUSE("segments need the input's sample rate");
    }

    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(stream, output, &frames, &input_frames);
    segmenter->frames = (double)frames * sample_rate;
    segmenter->seconds = (double)input_frames;
    return frames > 0 ? RN_OK : STATUS_REFUSE("segments need an output that goes on with time");
}

rn_status rn_segmenter_create(const rn_segments_section *section, const rn_stream *stream,
                              size_t output, int sample_rate, rn_segmenter **segmenter)
{
    *segmenter = NULL;

    rn_segmenter start = {.found.output = output};
    STATUS_TRY(take_section(section, &start));
    STATUS_TRY(take_rate(stream, output, sample_rate, &start));

    *segmenter = malloc(sizeof start);
    if (!*segmenter) {
        return STATUS_FAIL_MEMORY();
    }
    **segmenter = start;
    return RN_OK;
}

void rn_segmenter_free(rn_segmenter *segmenter)
{
    free(segmenter);
}

static double seconds_in(const rn_segmenter *segmenter, int64_t frames)
{
    return (double)frames * segmenter->seconds / segmenter->frames;
}

static const rn_time_segment *close_segment(rn_segmenter *segmenter)
{
    if (segmenter->begin == segmenter->end) {
        return NULL;
    }

    segmenter->found.start = seconds_in(segmenter, segmenter->begin);
    segmenter->found.end = seconds_in(segmenter, segmenter->end);
    segmenter->begin = segmenter->end;
    return &segmenter->found;
}

const rn_time_segment *rn_segmenter_push(rn_segmenter *segmenter, double value)
{
    int64_t frame = segmenter->next++;

    if (value > segmenter->section.threshold) {
        segmenter->begin = segmenter->begin < segmenter->end ? segmenter->begin : frame;
        segmenter->end = frame + 1;
        return NULL;
    }

    double gap = seconds_in(segmenter, frame + 1 - segmenter->end);
    return gap > segmenter->section.max_gap ? close_segment(segmenter) : NULL;
}

const rn_time_segment *rn_segmenter_flush(rn_segmenter *segmenter)
{
    const rn_time_segment *last = close_segment(segmenter);
    segmenter->next = 0;
    segmenter->begin = 0;
    segmenter->end = 0;
    return last;
}

rn_status rn_segmenter_push_into(rn_segmenter *segmenter, const rn_tensor *values,
                                 rn_result *result)
{
    rn_tensor *wide = NULL;
    rn_status status = rn_elements_widen(values, &wide);

    for (size_t i = 0; status == RN_OK && i < rn_tensor_count(wide); i++) {
        double value = (double)rn_element_at(wide, i);
        status = rn_result_add_segment(result, rn_segmenter_push(segmenter, value));
    }

    rn_tensor_free(wide);
    return status;
}

rn_status rn_segments_find_into(const rn_segments_section *section, const rn_tensor *values,
                                double seconds, size_t output, rn_result *result)
{
    int long_axes = 0;
    for (int axis = 0; axis < rn_tensor_rank(values); axis++) {
        long_axes += rn_tensor_shape(values)[axis] > 1;
    }
    if (long_axes > 1 || !holds_numbers(values)) {
        return STATUS_REFUSE("segments need one number a frame, but it is %s",
                             rn_shape_as_text(values).text);
    }
    if (!isfinite(seconds) || seconds <= 0) {
        return STATUS_REFUSE(
            "segments need an input with \"audio\" in the card, for the length of the sound");
    }

    rn_segmenter segmenter = {
        .frames = (double)rn_tensor_count(values),
        .seconds = seconds,
        .found.output = output,
    };
    STATUS_TRY(take_section(section, &segmenter));
    STATUS_TRY(rn_segmenter_push_into(&segmenter, values, result));
    return rn_result_add_segment(result, rn_segmenter_flush(&segmenter));
}

rn_status rn_segments_find(const rn_segments_section *section, const rn_tensor *values,
                           double seconds, rn_result **result)
{
    STATUS_TRY(rn_result_create(result));
    return rn_result_finish(rn_segments_find_into(section, values, seconds, 0, *result), result);
}
