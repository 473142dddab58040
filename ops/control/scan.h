/*
 * Scan's operands, as its two files see them. The body takes the states and then a slice of each
 * scanned input. It gives the next states and then a slice of each stacked output.
 */
#ifndef RN_CONTROL_SCAN_H
#define RN_CONTROL_SCAN_H

#include "runtime/graph/op.h"

typedef struct {
    int64_t num_scan_inputs;
    const rn_attr *scan_input_axes;
    const rn_attr *scan_input_directions;
    const rn_attr *scan_output_axes;
    const rn_attr *scan_output_directions;

    /* Opset 8: all operands have a batch axis in front, and input 0 lists the entries' lengths. */
    bool batched;
    const rn_attr *directions;
} rn_scan_params;

/* The number of batch axes, which is also the index of the first state among the inputs. */
static inline int rn_scan_batch_rank(const rn_scan_params *params)
{
    return params->batched ? 1 : 0;
}

static inline int rn_scan_state_count(const rn_scan_params *params, int input_count)
{
    return input_count - rn_scan_batch_rank(params) - (int)params->num_scan_inputs;
}

/* An entry of one of the lists of axes or directions, which are all zeros when absent. */
static inline int64_t rn_scan_entry(const rn_attr *list, int index)
{
    return list != NULL ? list->ints[index] : 0;
}

static inline bool rn_scan_reads_backward(const rn_scan_params *params, int scanned)
{
    const rn_attr *list = params->batched ? params->directions : params->scan_input_directions;
    return rn_scan_entry(list, scanned) != 0;
}

RN_MUST_CHECK rn_status rn_scan_plan(rn_plan *ctx);
RN_MUST_CHECK rn_status rn_scan_run(const rn_run *ctx);

#endif
