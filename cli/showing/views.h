/*
 * Outputs printed as labels or as segments, in columns with tabs between. The file, the output and
 * the row or the time stand first, each only where there are several.
 */
#ifndef CLI_SHOWING_VIEWS_H
#define CLI_SHOWING_VIEWS_H

#include "cli/running/streamer.h"
#include "pipeline/answer/labels.h"
#include "pipeline/answer/segments.h"

typedef enum {
    VIEW_NONE,
    VIEW_LABELS,
    VIEW_SEGMENTS,
} view_kind;

typedef struct {
    view_kind kind;
    const char *name;
    char *prefix;
    label_set labels;
    segment_finder segments;
} output_view;

typedef struct {
    const cli_arguments *arguments;
    output_view *items; /* one for each of the model's outputs */
    size_t count;
    size_t shown; /* those that are not VIEW_NONE */
} view_list;

/* The card's views that the flags leave in force. Close them whether or not this succeeds. */
bool views_open(const cli_arguments *arguments, const rn_model *model, view_list *views);
void views_close(view_list *views);

/* Adds a view for --segments. */
void views_add_segments(view_list *views, size_t output);

/* Starts on the results for `file`, which is NULL when it is the only one. */
void views_begin(view_list *views, const char *file);

/* Shows the result of a run, on sound that lasts `seconds`, or 0. */
bool view_show_whole(output_view *view, const rn_tensor *result, double seconds);

/* The same piece by piece. Starting fails if the output's frames do not suit the view. */
bool view_start_stream(output_view *view, const cli_streamer *streamer, size_t output);
bool view_show_batch(output_view *view, const cli_streamer *streamer, const frame_batch *batch);
void view_finish_stream(output_view *view);

#endif
