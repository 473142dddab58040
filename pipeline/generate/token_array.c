/* Grows a list of tokens. */
#include "pipeline/generate/token_array.h"

#include "loaders/base/try.h"

#include <stdlib.h>

rn_status rn_token_array_reserve(token_array *array, size_t count)
{
    if (count <= array->capacity) {
        return RN_OK;
    }

    int64_t *ids = reallocarray(array->ids, count, 2 * sizeof *ids);
    if (!ids) {
        return STATUS_FAIL_MEMORY();
    }
    array->ids = ids;
    array->capacity = 2 * count;
    return RN_OK;
}

rn_status rn_token_array_append(token_array *array, rn_token_list tokens)
{
    STATUS_TRY(rn_token_array_reserve(array, array->count + tokens.count));
    for (size_t i = 0; i < tokens.count; i++) {
        array->ids[array->count++] = tokens.ids[i];
    }
    return RN_OK;
}
