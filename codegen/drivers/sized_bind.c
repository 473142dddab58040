/* Shaping the inputs of a sized program. The generator does so too, to learn what plans take. */
#include "codegen/drivers/sized.h"

#include <string.h>

rn_status rn_sized_bind(rn_executor *executor, rn_symbols *symbols, const int64_t *sizes)
{
    memcpy(symbols->values, sizes, symbols->count * sizeof *sizes);
    symbols->generation++;

    for (int i = 0; i < executor->graph->input_count; i++) {
        const rn_fact *fact = &executor->graph->inputs[i]->fact;
        rn_tensor input = {.dtype = fact->dtype, .rank = fact->rank};

        for (int axis = 0; axis < fact->rank; axis++) {
            RN_TRY(rn_dim_evaluate(fact->shape[axis], symbols->names, symbols->values,
                                   symbols->count, &input.shape[axis]));
        }
        rn_executor_bind(executor, i, &input);
    }
    return RN_OK;
}
