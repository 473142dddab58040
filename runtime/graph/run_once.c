/* Finding memory for a step that is run as soon as it is planned. */
#include "runtime/graph/step.h"

static rn_status provide_scratch(rn_step *step)
{
    rn_run *run = &step->run;
    if (run->services->reserve_scratch != NULL) {
        return run->services->reserve_scratch(run, step->scratch_size);
    }

    run->scratch = rn_arena_allocate_bulk(run->services->work, step->scratch_size);
    return run->scratch != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_step_run_once(rn_step *step, const rn_fact *facts)
{
    const rn_run *run = &step->run;
    RN_TRY(provide_scratch(step));

    for (int i = 0; i < run->output_count; i++) {
        rn_tensor *output = run->outputs[i];
        if (output != NULL && output->data == NULL && rn_step_knows_size(facts, i)) {
            output->data = run->services->allocate(run, i, rn_tensor_bytes(output));
            RN_TRY(output->data != NULL ? RN_OK : RN_FAIL_MEMORY());
        }
    }
    return rn_step_run(step);
}
