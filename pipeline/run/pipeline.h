/* What rn_pipeline holds, and what its parts share. */
#ifndef RN_RUN_PIPELINE_H
#define RN_RUN_PIPELINE_H

#include "pipeline/text/token_inputs.h"
#include "runnel/pipeline.h"

#include <stdatomic.h>

typedef struct {
    const rn_port *port;
    const rn_card_port *sections;
    rn_tensor *value; /* NULL until it is set */
    bool is_signal;   /* whether the value is sound for a stream, as [frames, channels] */
    bool is_picture;  /* whether it is a prepared picture, which the placement describes */
    bool is_marking;  /* whether it was made for an image section's mask_input */
    rn_placement placement;
} pipeline_input;

typedef struct {
    const char *name;
    const rn_segments_section *segments; /* or NULL */
    const rn_boxes_section *boxes;       /* or NULL */
    const rn_mask_section *mask;         /* or NULL */
    rn_labels *labels;                   /* or NULL */
} pipeline_output;

struct rn_pipeline {
    const rn_card *card;
    const rn_model *model;

    /* The same two, if the pipeline loaded them. */
    rn_card *own_card;
    rn_model *own_model;

    pipeline_input *inputs; /* the model's, and then those that have a default */
    size_t input_count;
    pipeline_output *outputs;
    size_t output_count;

    text_front text;     /* opened for the first text */
    rn_session *session; /* NULL when the card streams */
    size_t top_k;
    double threshold; /* NaN for the card's */
    double time_limit;
    atomic_bool is_cancelled;
};

/* Fails when an input needs a value and has none. */
rn_status rn_pipeline_check_inputs(const rn_pipeline *pipeline);

/* Each runs the model in its way, and adds what the outputs mean to `result`. */
rn_status rn_pipeline_run_whole(const rn_pipeline *pipeline, rn_result *result);
rn_status rn_pipeline_run_stream(const rn_pipeline *pipeline, rn_result *result);

#endif
