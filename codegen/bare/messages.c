/* Stands in for what puts a failure into words. A compiled model gives only the status. */
#include "runtime/graph/propagate.h"
#include "runtime/graph/step.h"

rn_status rn_infer_explain(const rn_infer *ctx, rn_status status)
{
    (void)ctx;
    return status;
}

rn_status rn_step_explain(const rn_step *step, rn_status status)
{
    (void)step;
    return status;
}
