/*
 * Outputs printed as labels, segments, boxes or masks, in columns with tabs between. The file, the
 * output and the row or the time stand first, each only where there are several.
 */
#ifndef CLI_SHOWING_VIEWS_H
#define CLI_SHOWING_VIEWS_H

#include "cli/running/streamer.h"
#include "runnel/vision.h"

typedef struct {
    const rn_card *card; /* or NULL */
    const char *only;    /* the one output to show, or NULL */
    bool wants_numbers;  /* in place of any view */
    bool wants_segments; /* in place of labels */
    bool takes_vision;   /* whether the command can show boxes and masks */
    size_t top_k;        /* 0 for the card's */
    bool has_threshold;
    double threshold;
} view_settings;

typedef enum {
    VIEW_NONE,
    VIEW_LABELS,
    VIEW_SEGMENTS,
    VIEW_BOXES,
    VIEW_MASK,
} view_kind;

typedef struct {
    view_kind kind;
    const char *name;
    char *prefix;
    rn_labels *labels;
    size_t top_k;
    rn_segments_section segments;
    rn_boxes_section boxes;
    rn_mask_section mask;
    rn_segmenter *segmenter; /* while a stream is shown */
} output_view;

typedef struct {
    view_settings settings;
    output_view *items; /* one for each of the model's outputs */
    size_t count;
    size_t shown; /* those that are not VIEW_NONE */
} view_list;

/* The card's views that the flags leave in force. Close them whether or not this succeeds. */
bool views_open(const view_settings *settings, const rn_model *model, view_list *views);
void views_close(view_list *views);

/* Adds a view for --segments. */
void views_add_segments(view_list *views, size_t output);

/* Starts on the results for `file`, which is NULL when it is the only one. */
void views_begin(view_list *views, const char *file);

/* The same for a frame of a video. */
void views_begin_frame(view_list *views, const char *file, const picture_frame *frame);

/* What a view that is not of segments finds in the last run. The caller frees the result. */
bool view_find(const output_view *view, const cli_runner *runner, size_t output,
               rn_result **result);

/* Prints the labels, the boxes and the masks' classes of such a result. */
void view_print(const output_view *view, const rn_result *result);

/* Shows the labels or the segments of a run, on sound that lasts `seconds`, or 0. */
bool view_show_whole(output_view *view, const rn_tensor *result, double seconds);

/* The same piece by piece. Starting fails if the output's frames do not suit the view. */
bool view_start_stream(output_view *view, const cli_streamer *streamer, size_t output);
bool view_show_batch(output_view *view, const cli_streamer *streamer, const frame_batch *batch);
void view_finish_stream(output_view *view);

#endif
