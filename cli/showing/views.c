/* Chooses how each output is shown, and hands its numbers to that view. */
#include "cli/showing/views.h"

#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/running/pictures.h"
#include "pipeline/base/element.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

void views_add_segments(view_list *views, size_t output)
{
    const view_settings *settings = &views->settings;
    output_view *view = &views->items[output];
    const rn_segments_section *in_card = rn_card_output(settings->card, view->name)->segments;

    views->shown++;
    view->kind = VIEW_SEGMENTS;
    view->segments = in_card ? *in_card : (rn_segments_section)RN_SEGMENTS_DEFAULTS;
    if (settings->has_threshold) {
        view->segments.threshold = settings->threshold;
    }
}

/* The flags win over the card. */
static void choose_kind(const view_settings *settings, const rn_card_port *sections,
                        output_view *view)
{
    view->kind = VIEW_LABELS;
    view->top_k = settings->top_k;

    if (sections->boxes) {
        view->kind = VIEW_BOXES;
        view->boxes = *sections->boxes;
        view->boxes.labels.top_k = view->top_k > 0 ? view->top_k : view->boxes.labels.top_k;
        view->boxes.threshold =
            settings->has_threshold ? settings->threshold : view->boxes.threshold;
    } else if (sections->mask) {
        view->kind = VIEW_MASK;
        view->mask = *sections->mask;
        view->mask.threshold = settings->has_threshold ? settings->threshold : view->mask.threshold;
    }
}

bool views_open(const view_settings *settings, const rn_model *model, view_list *views)
{
    size_t count = rn_model_output_count(model);
    *views = (view_list){*settings, allocate_array(count, sizeof *views->items), count, 0};
    bool has_labels = false;

    for (size_t i = 0; i < count; i++) {
        output_view *view = &views->items[i];
        view->name = rn_port_name(rn_model_output(model, i));
        if (settings->wants_numbers ||
            (settings->only && strcmp(settings->only, view->name) != 0)) {
            continue;
        }

        const rn_card_port *sections = rn_card_output(settings->card, view->name);
        const rn_labels_section *labels =
            settings->takes_vision ? rn_card_port_labels(sections) : sections->labels;
        if (sections->segments) {
            views_add_segments(views, i);
        } else if (labels && !settings->wants_segments) {
            has_labels = true;
            views->shown++;
            choose_kind(settings, sections, view);
            TRY(succeeded(rn_labels_create(labels, &view->labels)) ||
                FAIL_WITHIN("the labels of output \"%s\"", view->name));
        }
    }

    return has_labels || settings->top_k == 0 ||
           FAIL("--top-k is for labels, which only a card has printed");
}

void views_close(view_list *views)
{
    for (size_t i = 0; i < views->count; i++) {
        rn_labels_free(views->items[i].labels);
        rn_segmenter_free(views->items[i].segmenter);
        free(views->items[i].prefix);
    }
    free(views->items);
}

static void set_prefixes(view_list *views, const char *file, const char *frame_columns)
{
    char *file_column = text_escape(file ? file : "");

    for (size_t i = 0; i < views->count; i++) {
        output_view *view = &views->items[i];
        char *name_column = text_escape(views->shown > 1 ? view->name : "");

        free(view->prefix);
        view->prefix = format_string("%s%s%s%s%s", file_column, file ? "\t" : "", frame_columns,
                                     name_column, views->shown > 1 ? "\t" : "");
        free(name_column);
    }
    free(file_column);
}

void views_begin(view_list *views, const char *file)
{
    set_prefixes(views, file, "");
}

void views_begin_frame(view_list *views, const char *file, const picture_frame *frame)
{
    char *columns = format_string("%" PRId64 "\t%.3f\t", frame->number, frame->seconds);
    set_prefixes(views, file, columns);
    free(columns);
}

/* Ends a line. */
static void print_class(const char *name, size_t index)
{
    if (name) {
        print_line(stdout, "%s", name);
    } else {
        printf("%zu\n", index);
    }
}

static void print_labels(const char *prefix, const rn_result *result)
{
    bool has_rows = false;
    const rn_scored_label *label = NULL;
    for (size_t i = 0; (label = rn_result_label(result, i)); i++) {
        has_rows |= label->row > 0;
    }

    for (size_t i = 0; (label = rn_result_label(result, i)); i++) {
        status_make_way();
        fputs(prefix, stdout);
        if (has_rows) {
            printf("%zu\t", label->row);
        }

        printf("%.4f\t", label->score);
        print_class(label->name, label->index);
    }
}

void view_print(const output_view *view, const rn_result *result)
{
    status_make_way();
    print_labels(view->prefix, result);

    const rn_box *box = NULL;
    for (size_t i = 0; (box = rn_result_box(result, i)); i++) {
        printf("%s%.4f\t%.2f\t%.2f\t%.2f\t%.2f\t", view->prefix, box->score, box->left, box->top,
               box->right, box->bottom);
        print_class(box->name, box->index);
    }

    const rn_mask *mask = rn_result_mask(result, 0);
    for (size_t i = 0; mask && i < mask->share_count && (view->top_k == 0 || i < view->top_k);
         i++) {
        printf("%s%.4f\t", view->prefix, mask->shares[i].share);
        print_class(mask->shares[i].name, mask->shares[i].index);
    }
}

static rn_status find_in_output(const output_view *view, const cli_runner *runner, size_t output,
                                rn_result **result)
{
    const bound_picture *picture = pictures_first(runner);
    rn_vision_output seen = {
        .values = rn_session_output_at(runner->session, output),
        .labels = view->labels,
        .placement = picture ? &picture->placement : NULL,
        .output = output,
    };

    if (view->kind == VIEW_LABELS) {
        return rn_labels_rank(view->labels, seen.values, view->top_k, result);
    }
    if (view->kind == VIEW_MASK) {
        return rn_mask_find(&view->mask, &seen, result);
    }

    size_t scores = 0;
    if (view->boxes.scores &&
        rn_model_find_output(runner->model, view->boxes.scores, &scores) == RN_OK) {
        seen.scores = rn_session_output_at(runner->session, scores);
    }
    return rn_boxes_find(&view->boxes, &seen, result);
}

bool view_find(const output_view *view, const cli_runner *runner, size_t output, rn_result **result)
{
    return succeeded(find_in_output(view, runner, output, result)) ||
           FAIL_WITHIN("output \"%s\"", view->name);
}

/* NULL prints nothing. */
static void print_segment(const char *prefix, const rn_time_segment *segment)
{
    if (segment) {
        status_make_way();
        printf("%s%.3f\t%.3f\n", prefix, segment->start, segment->end);
    }
}

static bool show_labels(const output_view *view, const char *prefix, const rn_tensor *scores)
{
    rn_result *result = NULL;
    TRY(succeeded(rn_labels_rank(view->labels, scores, view->top_k, &result)));

    print_labels(prefix, result);
    rn_result_free(result);
    return true;
}

static bool show_segments(const output_view *view, const rn_tensor *values, double seconds)
{
    rn_result *result = NULL;
    TRY(succeeded(rn_segments_find(&view->segments, values, seconds, &result)));

    const rn_time_segment *segment = NULL;
    for (size_t i = 0; (segment = rn_result_segment(result, i)); i++) {
        print_segment(view->prefix, segment);
    }
    rn_result_free(result);
    return true;
}

bool view_show_whole(output_view *view, const rn_tensor *result, double seconds)
{
    bool ok = view->kind == VIEW_LABELS ? show_labels(view, view->prefix, result)
                                        : show_segments(view, result, seconds);
    return ok || FAIL_WITHIN("output \"%s\"", view->name);
}

bool view_start_stream(output_view *view, const cli_streamer *streamer, size_t output)
{
    if (view->kind == VIEW_LABELS) {
        size_t classes = 0;
        const rn_tensor *frame = streamer->batches[output].frame;
        return succeeded(rn_labels_count_classes(view->labels, frame, &classes)) ||
               FAIL_WITHIN("a frame of output \"%s\"", view->name);
    }

    rn_segmenter_free(view->segmenter);
    int rate = streamer->input_rate;
    return succeeded(rn_segmenter_create(&view->segments, streamer->stream, output, rate,
                                         &view->segmenter)) ||
           FAIL(
               "output \"%s\": %s%s", view->name, failure_message(),
               rate > 0
                   ? ""
                   : "; --segments needs sound, or --sample-rate with the input's frames a second");
}

/* The time stands before a frame's labels, or else the frame's number. */
static bool show_frame_labels(const output_view *view, const cli_streamer *streamer,
                              const frame_batch *batch, size_t index)
{
    const rn_tensor *form = batch->frame;
    char *data = (char *)batch->data + index * rn_tensor_bytes(form);
    rn_tensor *scores = NULL;
    TRY(succeeded(rn_tensor_wrap(rn_tensor_dtype(form), rn_tensor_shape(form), rn_tensor_rank(form),
                                 data, &scores)));

    int64_t frame = batch->first + (int64_t)index;
    double seconds = rn_frame_seconds(streamer->stream, batch->output, frame, streamer->input_rate);
    char *prefix = isnan(seconds) ? format_string("%s%lld\t", view->prefix, (long long)frame)
                                  : format_string("%s%.3f\t", view->prefix, seconds);

    bool ok = show_labels(view, prefix, scores);
    free(prefix);
    rn_tensor_free(scores);
    return ok;
}

bool view_show_batch(output_view *view, const cli_streamer *streamer, const frame_batch *batch)
{
    if (view->kind == VIEW_LABELS) {
        for (size_t i = 0; i < batch->count; i++) {
            TRY(show_frame_labels(view, streamer, batch, i));
        }
        return true;
    }

    rn_tensor *wide = NULL;
    TRY(batch_widen(batch, &wide));
    for (size_t i = 0; i < batch->count; i++) {
        print_segment(view->prefix,
                      rn_segmenter_push(view->segmenter, (double)rn_element_at(wide, i)));
    }
    rn_tensor_free(wide);
    return true;
}

void view_finish_stream(output_view *view)
{
    if (view->segmenter) {
        print_segment(view->prefix, rn_segmenter_flush(view->segmenter));
    }
}
