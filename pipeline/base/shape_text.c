/* Writes lists of sizes. */
#include "pipeline/base/shape_text.h"

#include <inttypes.h>
#include <stdio.h>

short_text rn_list_as_text(const int64_t *numbers, int count)
{
    short_text list = {"["};
    size_t length = 1;

    for (int i = 0; i < count && length + sizeof ", -9223372036854775808]" < sizeof list.text;
         i++) {
        length += (size_t)sprintf(list.text + length, "%s%" PRId64, i > 0 ? ", " : "", numbers[i]);
    }
    list.text[length] = ']';
    return list;
}

short_text rn_shape_as_text(const rn_tensor *tensor)
{
    return rn_list_as_text(rn_tensor_shape(tensor), rn_tensor_rank(tensor));
}
