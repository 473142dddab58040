/* Checks an output's shape and elements, and converts them if they are not floats. */
#include "pipeline/vision/numbers.h"

#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "runnel/card_sections.h"

#include <math.h>

static bool read_sizes(const rn_tensor *tensor, int rank, size_t *sizes)
{
    int spare = rn_tensor_rank(tensor) - rank;
    const int64_t *shape = rn_tensor_shape(tensor);

    for (int axis = 0; axis < spare; axis++) {
        if (shape[axis] != 1) {
            return false;
        }
    }
    for (int axis = 0; axis < rank; axis++) {
        sizes[axis] = axis + spare < 0 ? 1 : (size_t)shape[axis + spare];
    }
    return rn_tensor_rank(tensor) >= 2;
}

rn_status rn_output_numbers_read(const rn_tensor *tensor, int rank, output_numbers *numbers)
{
    if (!tensor || rn_element_kind_of(rn_tensor_dtype(tensor)) == ELEMENT_UNKNOWN) {
        return STATUS_REFUSE("it needs a tensor of numbers");
    }
    if (!read_sizes(tensor, rank, numbers->sizes)) {
        return STATUS_REFUSE("its shape %s is not that of %s for one picture",
                             rn_shape_as_text(tensor).text, rank == 2 ? "boxes" : "a mask");
    }

    if (rn_tensor_dtype(tensor) != RN_F32) {
        STATUS_TRY(rn_elements_convert(tensor, RN_F32, &numbers->copy));
    }
    numbers->items = rn_tensor_data(numbers->copy ? numbers->copy : tensor);

    bool has_nan = false;
    for (size_t i = 0, count = rn_tensor_count(tensor); i < count; i++) {
        has_nan |= isnan(numbers->items[i]);
    }
    return has_nan ? STATUS_REFUSE("it holds NaN") : RN_OK;
}

rn_status rn_output_class(float number, size_t *index)
{
    if (number < 0 || number >= RN_MAX_MASK_CLASSES || number != truncf(number)) {
        return STATUS_REFUSE("it holds %g where a class from 0 to %d should be", (double)number,
                             RN_MAX_MASK_CLASSES - 1);
    }
    *index = (size_t)number;
    return RN_OK;
}
