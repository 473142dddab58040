/* Chooses how each output is shown, and hands its numbers to that view. */
#include "cli/showing/views.h"

#include "cli/arguments/card_sections.h"
#include "cli/base/excerpt.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "pipeline/base/element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_THRESHOLD 0.5

/* Detectors dip inside a phrase, as at the closure of a stop consonant. */
#define DEFAULT_GAP_SECONDS 0.1

void views_add_segments(view_list *views, size_t output)
{
    const cli_arguments *arguments = views->arguments;
    output_view *view = &views->items[output];
    const cJSON *section = card_output(arguments, view->name, "segments");

    views->shown++;
    view->kind = VIEW_SEGMENTS;
    view->segments.max_gap = card_number(section, "max_gap", DEFAULT_GAP_SECONDS);
    view->segments.threshold = arguments_have(arguments, FLAG_THRESHOLD)
                                   ? arguments->threshold
                                   : card_number(section, "threshold", DEFAULT_THRESHOLD);
}

bool views_open(const cli_arguments *arguments, const rn_model *model, view_list *views)
{
    size_t count = rn_model_output_count(model);
    *views = (view_list){arguments, allocate_array(count, sizeof *views->items), count, 0};

    flag_set other_ways = FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_RAW) | FLAG_BIT(FLAG_JSON);
    bool has_labels = false;

    for (size_t i = 0; i < count; i++) {
        output_view *view = &views->items[i];
        view->name = rn_port_name(rn_model_output(model, i));
        if ((arguments->given & other_ways) ||
            (arguments->only && strcmp(arguments->only, view->name) != 0)) {
            continue;
        }

        const cJSON *labels = card_output(arguments, view->name, "labels");
        if (card_output(arguments, view->name, "segments")) {
            views_add_segments(views, i);
        } else if (labels && !arguments_have(arguments, FLAG_SEGMENTS)) {
            has_labels = true;
            views->shown++;
            view->kind = VIEW_LABELS;
            TRY(labels_open(arguments, labels, &view->labels) ||
                FAIL_WITHIN("the labels of output \"%s\"", view->name));
        }
    }

    return has_labels || arguments->top_k == 0 ||
           FAIL("--top-k is for labels, which only a card has printed");
}

void views_close(view_list *views)
{
    for (size_t i = 0; i < views->count; i++) {
        labels_free(&views->items[i].labels);
        free(views->items[i].prefix);
    }
    free(views->items);
}

void views_begin(view_list *views, const char *file)
{
    char *file_column = text_escape(file ? file : "");

    for (size_t i = 0; i < views->count; i++) {
        output_view *view = &views->items[i];
        char *name_column = text_escape(views->shown > 1 ? view->name : "");

        free(view->prefix);
        view->prefix = format_string("%s%s%s%s", file_column, file ? "\t" : "", name_column,
                                     views->shown > 1 ? "\t" : "");
        view->segments = (segment_finder){
            .prefix = view->prefix,
            .threshold = view->segments.threshold,
            .max_gap = view->segments.max_gap,
        };
        free(name_column);
    }
    free(file_column);
}

/* Prints the labels of one tensor or frame, which has the shape of `form` and starts at `first`. */
static bool show_labels(const label_set *labels, const char *prefix, const rn_tensor *form,
                        const rn_tensor *wide, size_t first)
{
    size_t classes = 0;
    TRY(labels_count_classes(labels, form, &classes));

    size_t rows = rn_tensor_count(form) / classes;
    for (size_t row = 0; row < rows; row++) {
        char *numbered = format_string("%s%zu\t", prefix, row);
        labels_print(labels, rows > 1 ? numbered : prefix, wide, first + row * classes, classes);
        free(numbered);
    }
    return true;
}

/* A run does not know an output's rate, so its frames are spread evenly over the sound. */
static bool show_segments(segment_finder *finder, const rn_tensor *wide, double seconds)
{
    int long_axes = 0;
    for (int axis = 0; axis < rn_tensor_rank(wide); axis++) {
        long_axes += rn_tensor_shape(wide)[axis] > 1;
    }

    TRY((long_axes <= 1 && element_kind_of(rn_tensor_dtype(wide)) != ELEMENT_UNKNOWN) ||
        FAIL("segments need one number a frame, but it is %s", excerpt_shape(wide).text));
    TRY(seconds > 0 || FAIL("segments need an input with \"audio\" in the card"));

    finder->frames = (double)rn_tensor_count(wide);
    finder->seconds = seconds;
    segments_add(finder, wide);
    segments_finish(finder);
    return true;
}

bool view_show_whole(output_view *view, const rn_tensor *result, double seconds)
{
    rn_tensor *wide = NULL;
    TRY(elements_widen(result, &wide));

    bool ok = view->kind == VIEW_LABELS ? show_labels(&view->labels, view->prefix, result, wide, 0)
                                        : show_segments(&view->segments, wide, seconds);
    rn_tensor_free(wide);
    return ok || FAIL_WITHIN("output \"%s\"", view->name);
}

bool view_start_stream(output_view *view, const cli_streamer *streamer, size_t output)
{
    const rn_tensor *frame = streamer->batches[output].frame;
    if (view->kind == VIEW_LABELS) {
        size_t classes = 0;
        return labels_count_classes(&view->labels, frame, &classes) ||
               FAIL_WITHIN("a frame of output \"%s\"", view->name);
    }

    TRY(rn_tensor_count(frame) == 1 ||
        FAIL("--segments needs one number a frame, but the frames of output \"%s\" are %s",
             view->name, excerpt_shape(frame).text));
    TRY(streamer->input_rate > 0 ||
        FAIL("--segments needs sound, or --sample-rate with the input's frames a second"));

    int64_t frames = 0;
    int64_t input_frames = 0;
    rn_stream_output_rate(streamer->stream, output, &frames, &input_frames);
    view->segments.frames = (double)frames * streamer->input_rate;
    view->segments.seconds = (double)input_frames;
    return frames > 0 || FAIL("--segments needs an output that goes on with time, which \"%s\" "
                              "does not",
                              view->name);
}

bool view_show_batch(output_view *view, const cli_streamer *streamer, const frame_batch *batch)
{
    rn_tensor *wide = NULL;
    TRY(batch_widen(batch, &wide));

    bool ok = true;
    for (size_t i = 0; ok && view->kind == VIEW_LABELS && i < batch->count; i++) {
        int64_t frame = batch->first + (int64_t)i;
        double seconds = streamer_seconds(streamer, batch->output, frame);
        char *prefix = isfinite(seconds)
                           ? format_string("%s%.3f\t", view->prefix, seconds)
                           : format_string("%s%lld\t", view->prefix, (long long)frame);

        ok = show_labels(&view->labels, prefix, batch->frame, wide,
                         i * rn_tensor_count(batch->frame));
        free(prefix);
    }
    if (view->kind == VIEW_SEGMENTS) {
        segments_add(&view->segments, wide);
    }

    rn_tensor_free(wide);
    return ok;
}

void view_finish_stream(output_view *view)
{
    segments_finish(&view->segments);
}
