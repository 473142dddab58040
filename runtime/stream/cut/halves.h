/* Getting the two variants with which a model streams an output from whole inputs. */
#ifndef RN_STREAM_HALVES_H
#define RN_STREAM_HALVES_H

#include "runtime/stream/cut/cut.h"
#include "runtime/stream/plan/plan.h"

typedef struct {
    /* Its key is the request, and its extension the cut. NULL where time is an input's axis. */
    const rn_executable *front;

    /* Without a back, `refusal` says why no cut streams. */
    const rn_stream_plan *back;
    rn_obstacle refusal;
    char reason[RN_MESSAGE_CAPACITY];
} rn_halves;

/* Finds or makes both, and holds them for the caller. */
RN_MUST_CHECK rn_status rn_halves_get(const rn_model *model, const rn_stream_options *options,
                                      rn_halves *halves);
void rn_halves_let_go(const rn_halves *halves);

/* NULL if the model streams. */
static inline const rn_obstacle *rn_halves_obstacles(const rn_halves *halves)
{
    return halves->back != NULL ? halves->back->obstacles : &halves->refusal;
}

/* Appends a report's member "cut", after a comma, if there is a front. */
void rn_text_append_cut(rn_text *text, const rn_halves *halves);

#endif
