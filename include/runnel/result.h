/*
 * What a model's outputs mean: labels from scores, and segments from a number for each frame. These
 * functions are in the library runnel-pipeline.
 */
#ifndef RUNNEL_RESULT_H
#define RUNNEL_RESULT_H

#include "runnel/card_sections.h"
#include "runnel/stream.h"

/* Later releases add fields at the end of this and the next, so only the library makes them. */
typedef struct rn_scored_label {
    size_t output;    /* the model's; 0 outside a pipeline */
    size_t row;       /* among the rows of scores in one tensor or frame */
    double seconds;   /* when a stream's frame begins; NaN for a whole run */
    size_t index;     /* the class */
    const char *name; /* NULL when classes have only numbers */
    double score;     /* after the activation */
} rn_scored_label;

typedef struct rn_time_segment {
    size_t output; /* the model's; 0 from rn_segments_find */
    double start;  /* in seconds */
    double end;
} rn_time_segment;

/*
 * Lists of labels, of segments, and of runnel/vision.h's boxes and masks. It does not change, so
 * any number of threads may read it. It owns all that it points at. A call that makes one sets it
 * to NULL on failure.
 */
typedef struct rn_result rn_result;

/* NULL is allowed. */
RN_API void rn_result_free(rn_result *result);

/*
 * NULL when `index` is past the last one. Each output's items are in order of time and then of
 * row, and a row's labels have the best first.
 */
RN_API const rn_scored_label *rn_result_label(const rn_result *result, size_t index);
RN_API const rn_time_segment *rn_result_segment(const rn_result *result, size_t index);

/* The names of classes, and how to rank them. Any number of threads may share them. */
typedef struct rn_labels rn_labels;

/* Reads the section's file, or copies its names. On failure `labels` is set to NULL. */
RN_API RN_MUST_CHECK rn_status rn_labels_create(const rn_labels_section *section,
                                                rn_labels **labels);

/* NULL is allowed. */
RN_API void rn_labels_free(rn_labels *labels);

/*
 * Counts the classes, which lie along the last axis that is longer than 1, and fails unless each
 * has a label. It reads only the dtype and the shape, so it can check a stream's frame.
 */
RN_API RN_MUST_CHECK rn_status rn_labels_count_classes(const rn_labels *labels,
                                                       const rn_tensor *scores, size_t *classes);

/* The best `top_k` classes of each row, or with 0 as many as the section says. NaN ranks first. */
RN_API RN_MUST_CHECK rn_status rn_labels_rank(const rn_labels *labels, const rn_tensor *scores,
                                              size_t top_k, rn_result **result);

/*
 * The segments in a whole output, whose numbers are spread evenly over `seconds`. A NULL section
 * has the defaults.
 */
RN_API RN_MUST_CHECK rn_status rn_segments_find(const rn_segments_section *section,
                                                const rn_tensor *values, double seconds,
                                                rn_result **result);

/*
 * When the stretch of input begins that an output's frame stands for. `sample_rate` is the frames a
 * second of the stream's first input. NaN if that is 0, or if the output does not go on with time.
 */
RN_API double rn_frame_seconds(const rn_stream *stream, size_t output, int64_t frame,
                               int sample_rate);

/* Finds segments as a stream's frames come. One thread uses it at a time. */
typedef struct rn_segmenter rn_segmenter;

/*
 * For an output whose frames are one number each. A NULL section has the defaults. The segmenter
 * refers to neither the section nor the stream. On failure it is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_segmenter_create(const rn_segments_section *section,
                                                   const rn_stream *stream, size_t output,
                                                   int sample_rate, rn_segmenter **segmenter);

/* NULL is allowed. */
RN_API void rn_segmenter_free(rn_segmenter *segmenter);

/*
 * Push takes the next frame's number, and flush ends the signal and starts a new one. Each returns
 * the segment that has become final, which is valid until the next call, or else NULL. Neither
 * allocates, takes a lock or makes a system call.
 */
RN_API const rn_time_segment *rn_segmenter_push(rn_segmenter *segmenter, double value);
RN_API const rn_time_segment *rn_segmenter_flush(rn_segmenter *segmenter);

#endif
