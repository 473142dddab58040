/* Turns a probability for each frame into segments. */
#include "pipeline/answer/segments.h"

#include "cli/base/text.h"
#include "pipeline/base/element.h"

static double seconds(const segment_finder *finder, int64_t frames)
{
    return (double)frames * finder->seconds / finder->frames;
}

void segments_finish(segment_finder *finder)
{
    if (finder->begin < finder->end) {
        status_make_way();
        printf("%s%.3f\t%.3f\n", finder->prefix, seconds(finder, finder->begin),
               seconds(finder, finder->end));
    }
    finder->begin = finder->end;
}

void segments_add(segment_finder *finder, const rn_tensor *wide)
{
    for (size_t i = 0; i < rn_tensor_count(wide); i++) {
        int64_t frame = finder->next++;

        if (element_at(wide, i) > finder->threshold) {
            finder->begin = finder->begin < finder->end ? finder->begin : frame;
            finder->end = frame + 1;
        } else if (seconds(finder, frame + 1 - finder->end) > finder->max_gap) {
            segments_finish(finder);
        }
    }
}
