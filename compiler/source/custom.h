/* A program's own operators, each presented to the rest of the library as an rn_op. */
#ifndef RN_SOURCE_CUSTOM_H
#define RN_SOURCE_CUSTOM_H

#include "runnel/custom.h"
#include "runtime/graph/op.h"

/* A list of these has the latest first. */
typedef struct rn_custom {
    rn_op op; /* first, so that its callbacks can find the rest */
    rn_shape_fn *shape;
    rn_run_fn *run;
    void *user;
    unsigned flags;
    struct rn_custom *next;
} rn_custom;

RN_MUST_CHECK rn_status rn_customs_copy(rn_custom **copy, const rn_custom *customs,
                                        rn_arena *arena);

/* NULL when there is none of that name. The default domain is "". */
const rn_op *rn_custom_find(const rn_custom *customs, const char *domain, const char *name);

/* The operator's callbacks, whose params are its rn_attributes. */
rn_status rn_custom_infer(rn_infer *ctx);
rn_status rn_custom_stream(rn_timing *ctx);
rn_status rn_custom_run(const rn_run *ctx);

#endif
