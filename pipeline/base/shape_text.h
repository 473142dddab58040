/* Shapes as text, for messages. */
#ifndef RN_BASE_SHAPE_TEXT_H
#define RN_BASE_SHAPE_TEXT_H

#include "runnel/tensor.h"

/* Text that is returned by value, so that it can be used inside a call to printf. */
typedef struct {
    char text[512];
} short_text;

/* Sizes or indices in brackets: "[1, 3, 224]". */
short_text rn_list_as_text(const int64_t *numbers, int count);
short_text rn_shape_as_text(const rn_tensor *tensor);

#endif
