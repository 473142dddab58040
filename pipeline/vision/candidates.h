/* The boxes in a detector's output whose scores are above the threshold. */
#ifndef RN_VISION_CANDIDATES_H
#define RN_VISION_CANDIDATES_H

#include "runnel/vision.h"

typedef struct {
    size_t order; /* in the output */
    size_t index; /* the class */
    double score;
    double left; /* in the model's units */
    double top;
    double right;
    double bottom;
} box_candidate;

typedef struct {
    box_candidate *items;
    size_t count;
    size_t capacity;
    size_t classes; /* 0 when the output does not tell */
} candidate_list;

/* Fills `list`, which is zeros. The caller frees its items either way. */
rn_status rn_candidates_read(const rn_boxes_section *section, const rn_vision_output *output,
                             candidate_list *list);

#endif
