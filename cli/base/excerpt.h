/* Tensors as text for people. */
#ifndef CLI_BASE_EXCERPT_H
#define CLI_BASE_EXCERPT_H

#include "pipeline/base/shape_text.h"

#include <stdbool.h>

/* An element of this dtype, with at most `digits` significant digits if it is a float. */
short_text excerpt_element(long double value, rn_dtype dtype, int digits);

/* The start of a string, in quotes, with escapes for what a terminal should not be sent. */
short_text excerpt_string(rn_string string);

/* Prints the elements as NumPy does: all of a small tensor, and the edges of a large one. */
bool excerpt_print(const rn_tensor *tensor);

#endif
