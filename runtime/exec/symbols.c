/* The sizes of a graph's symbols. */
#include "runtime/exec/symbols.h"

#include <string.h>

rn_status rn_symbols_init(rn_symbols *symbols, size_t input_count, rn_arena *arena)
{
    *symbols = (rn_symbols){
        .names = RN_ARENA_NEW(arena, const char *, input_count *RN_MAX_RANK),
        .values = RN_ARENA_NEW(arena, int64_t, input_count * RN_MAX_RANK),
    };
    return symbols->names != NULL && symbols->values != NULL ? RN_OK : RN_FAIL_MEMORY();
}

/* False when the symbol already has another size. */
static bool set_symbol(rn_symbols *symbols, const char *name, int64_t size)
{
    for (size_t i = 0; i < symbols->count; i++) {
        if (strcmp(symbols->names[i], name) == 0) {
            return symbols->values[i] == size;
        }
    }

    symbols->names[symbols->count] = name;
    symbols->values[symbols->count++] = size;
    return true;
}

bool rn_symbols_read(rn_symbols *symbols, const rn_graph *graph, const rn_tensor *inputs)
{
    symbols->count = 0;
    symbols->generation++;

    for (int i = 0; i < graph->input_count; i++) {
        const rn_fact *fact = &graph->inputs[i]->fact;

        for (int axis = 0; axis < fact->rank; axis++) {
            const char *name = rn_dim_symbol_name(fact->shape[axis]);
            if (name != NULL && !set_symbol(symbols, name, inputs[i].shape[axis])) {
                return false;
            }
        }
    }
    return true;
}

rn_status rn_symbols_evaluate(const rn_symbols *symbols, const rn_fact *fact, rn_arena *arena,
                              rn_tensor *tensor)
{
    RN_TRY(rn_fact_to_tensor(fact, tensor));

    int64_t integers[RN_SMALL_COUNT];
    size_t count = rn_tensor_count(tensor);
    for (size_t i = 0; i < count; i++) {
        RN_TRY(rn_dim_evaluate(fact->values[i], symbols->names, symbols->values, symbols->count,
                               &integers[i]));
    }

    tensor->data = rn_arena_allocate(arena, count, rn_dtype_size(tensor->dtype));
    if (tensor->data == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_convert(tensor->data, tensor->dtype, integers, RN_I64, count);
    return RN_OK;
}
