/* A stream's options, resolved against a model: what each input is, and its shape. */
#ifndef RN_STREAM_SETUP_H
#define RN_STREAM_SETUP_H

#include "runtime/exec/model.h"
#include "runtime/stream/plan/options.h"

typedef enum {
    RN_ROLE_STATIC,
    RN_ROLE_STREAMED,
    RN_ROLE_STATE,
} rn_role;

typedef struct {
    size_t port; /* its index in the model */
    rn_role role;
    int axis;        /* the one that is time, or along which state grows; else RN_NO_AXIS */
    rn_tensor shape; /* without data; a time axis has 1 frame, and a growing one its first size */

    int64_t hop; /* a streamed input's frames for each step, or for each frame of the signal */

    bool holds_length; /* it is static, and each element is `hop` times the signal's length */

    /* In steps only. */
    int64_t window;
    size_t output; /* which feeds this state */

    /* A static input that settles shapes or branches is a constant of the plan. */
    bool is_pinned;
    uint64_t contents[RN_SMALL_COUNT];
} rn_input_setup;

static inline bool rn_input_grows(const rn_input_setup *input)
{
    return input->role == RN_ROLE_STATE ? input->axis != RN_NO_AXIS
                                        : input->role == RN_ROLE_STREAMED && input->window == 0;
}

/* Whether it is a static input that may change while the stream runs. */
static inline bool rn_input_may_be_set(const rn_input_setup *input)
{
    return input->role == RN_ROLE_STATIC && !input->is_pinned && !input->holds_length;
}

/* Holds no pointers, so that two streams share a plan exactly when these bytes are the same. */
typedef struct {
    size_t size;
    rn_stream_sizes sizes;
    bool runs_in_steps;
    bool is_behind_cut; /* its inputs are the results of a front, and have no ports */
    bool wants_spread;

    /* Those that the model lists, and then those with a default that the options give a value. */
    size_t input_count;
    rn_input_setup inputs[];
} rn_setup;

/* Whether `name` is the axis's symbol, or spells its place as INPUT:INDEX. */
bool rn_names_axis(const char *name, const rn_port *port, int axis);

/* Fails unless it does so for some axis of an input. */
RN_MUST_CHECK rn_status rn_check_axis_name(const rn_model *model, const char *name);

/* Release the result with the model's allocator. */
RN_MUST_CHECK rn_status rn_setup_resolve(const rn_model *model, const rn_stream_options *options,
                                         rn_setup **setup);

#endif
