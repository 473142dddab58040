/* The sizes that a caller's inputs give to a graph's symbols. */
#ifndef RN_EXEC_SYMBOLS_H
#define RN_EXEC_SYMBOLS_H

#include "runtime/graph/graph.h"

typedef struct {
    const char **names;
    int64_t *values;
    size_t count;
    uint64_t generation; /* changes whenever the rest may have */
} rn_symbols;

/* Makes room for the symbols of `input_count` inputs. */
RN_MUST_CHECK rn_status rn_symbols_init(rn_symbols *symbols, size_t input_count, rn_arena *arena);

/* Reads the sizes from a tensor for each input. False when two axes with one symbol differ. */
bool rn_symbols_read(rn_symbols *symbols, const rn_graph *graph, const rn_tensor *inputs);

/* Works out a fact whose contents are formulas, as a tensor with its data in `arena`. */
RN_MUST_CHECK rn_status rn_symbols_evaluate(const rn_symbols *symbols, const rn_fact *fact,
                                            rn_arena *arena, rn_tensor *tensor);

#endif
