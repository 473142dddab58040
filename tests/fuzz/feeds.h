/*
 * Inputs for a fuzzed model, which carries them in its metadata so that a case is one ONNX file. An
 * input's name is the key for its first elements, as numbers between spaces that are repeated to
 * fill it. A symbol's name is the key for its size. What is not given is drawn.
 */
#ifndef TESTS_FUZZ_FEEDS_H
#define TESTS_FUZZ_FEEDS_H

#include "tests/fuzz/target.h"

/* Each symbol is `growth` larger than its given size. NULL when the tensor would be too large. */
rn_tensor *feed_for_port(const rn_model *model, const rn_port *port, int64_t growth,
                         fuzz_choices *choices);

/* The same for a shape of the caller's. */
rn_tensor *feed_of_shape(const rn_model *model, const rn_port *port, const int64_t *shape, int rank,
                         fuzz_choices *choices);

#endif
