/* Turns a probability for each frame into segments. */
#include "cli/segments.h"

#include "cli/excerpt.h"
#include "loaders/data/element.h"

#include <math.h>
#include <stdio.h>

/* Detectors dip inside a phrase, as at the closure of a stop consonant. */
#define LONGEST_GAP_SECONDS 0.1

static double seconds(const segment_finder *finder, int64_t frames)
{
    return streamer_seconds(finder->streamer, finder->output, frames);
}

bool segments_start(const cli_streamer *streamer, size_t output, double threshold,
                    segment_finder *finder)
{
    *finder = (segment_finder){.streamer = streamer, .output = output, .threshold = threshold};

    const char *name = rn_port_name(rn_model_output(streamer->model, output));
    const rn_tensor *frame = streamer->batches[output].frame;
    TRY(rn_tensor_count(frame) == 1 ||
        FAIL("--segments needs one number a frame, but the frames of output \"%s\" are %s", name,
             excerpt_shape(frame).text));
    TRY(streamer->input_rate > 0 ||
        FAIL("--segments needs sound, or --sample-rate with the input's frames a second"));
    return isfinite(seconds(finder, 1)) ||
           FAIL("--segments needs an output that goes on with time, which \"%s\" does not", name);
}

void segments_finish(segment_finder *finder)
{
    if (finder->begin < finder->end) {
        printf("%.3f\t%.3f\n", seconds(finder, finder->begin), seconds(finder, finder->end));
    }
    finder->begin = finder->end;
}

bool segments_add(segment_finder *finder, const frame_batch *batch)
{
    rn_tensor *wide = NULL;
    TRY(batch_widen(batch, &wide));

    for (size_t i = 0; i < batch->count; i++) {
        int64_t frame = batch->first + (int64_t)i;

        if (element_at(wide, i) > finder->threshold) {
            finder->begin = finder->begin < finder->end ? finder->begin : frame;
            finder->end = frame + 1;
        } else if (seconds(finder, frame + 1 - finder->end) > LONGEST_GAP_SECONDS) {
            segments_finish(finder);
        }
    }

    rn_tensor_free(wide);
    return true;
}
