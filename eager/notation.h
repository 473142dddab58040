/* Writing the elements of one tensor alike, so that their columns line up as NumPy's do. */
#ifndef RN_EAGER_NOTATION_H
#define RN_EAGER_NOTATION_H

#include "runtime/tensor/tensor.h"

/* Zero it and set `tensor`. */
typedef struct {
    const rn_tensor *tensor;

    /* Of the finite floats that are not zero. */
    double smallest;
    double largest;

    /* Characters before the point, or of all that has none; after it; and of an exponent. */
    int whole_width;
    int fraction_width;
    int exponent_width;
    int word_width; /* of "nan", "inf" and "-inf" */
} rn_notation;

/* Survey every element that will be written, and then measure every one. */
void rn_notation_survey(rn_notation *notation, size_t index);
void rn_notation_measure(rn_notation *notation, size_t index);

void rn_text_append_element(rn_text *text, const rn_notation *notation, size_t index);

#endif
