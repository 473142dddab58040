/* Reading and printing facts. */
#include "runtime/graph/fact.h"

#include "runtime/base/integer.h"
#include "runtime/tensor/indirect.h"

#include <math.h>

void rn_fact_from_tensor(rn_fact *fact, const rn_tensor *tensor)
{
    fact->dtype = tensor->dtype;
    fact->rank = tensor->rank;
    fact->data = tensor->data;
    fact->values = NULL;
    fact->items = NULL;
    for (int axis = 0; axis < tensor->rank; axis++) {
        fact->shape[axis] = (rn_dim){.constant = tensor->shape[axis]};
    }
}

rn_status rn_fact_to_tensor(const rn_fact *fact, rn_tensor *tensor)
{
    int64_t shape[RN_MAX_RANK];
    for (int axis = 0; axis < fact->rank; axis++) {
        shape[axis] = fact->shape[axis].constant;
    }

    RN_TRY(rn_tensor_describe(tensor, fact->dtype, shape, fact->rank));
    tensor->data = (void *)fact->data;
    return RN_OK;
}

int64_t rn_fact_count(const rn_fact *fact)
{
    if (!rn_fact_is_fixed(fact)) {
        return -1;
    }

    int64_t count = 1;
    for (int axis = 0; axis < fact->rank; axis++) {
        if (__builtin_mul_overflow(count, fact->shape[axis].constant, &count)) {
            count = INT64_MAX;
        }
    }
    return count;
}

rn_status rn_fact_check_size(const rn_fact *fact)
{
    int64_t least[RN_MAX_RANK];
    for (int axis = 0; axis < fact->rank; axis++) {
        least[axis] = rn_dim_is_int(fact->shape[axis]) ? fact->shape[axis].constant : 1;
    }
    return fact->rank > 0 ? rn_tensor_describe(&(rn_tensor){0}, fact->dtype, least, fact->rank)
                          : RN_OK;
}

size_t rn_fact_bytes(const rn_fact *fact)
{
    return rn_size_mul(rn_size_of(rn_fact_count(fact)), rn_dtype_size(fact->dtype));
}

size_t rn_fact_bytes_read(const rn_fact *fact)
{
    size_t bytes = rn_fact_bytes(fact);
    if (fact->dtype == RN_STRING && fact->data != NULL) {
        const rn_string *strings = fact->data;
        for (int64_t i = rn_fact_count(fact); i-- > 0;) {
            bytes = rn_size_add(bytes, strings[i].length);
        }
    }
    return bytes;
}

bool rn_fact_same_shape(const rn_fact *left, const rn_fact *right)
{
    if (left->rank != right->rank || left->rank == RN_RANK_UNKNOWN) {
        return false;
    }

    for (int axis = 0; axis < left->rank; axis++) {
        if (!rn_dim_same(left->shape[axis], right->shape[axis])) {
            return false;
        }
    }
    return true;
}

static void read_element(const rn_fact *fact, int64_t index, rn_dtype dtype, void *element)
{
    const char *source = (const char *)fact->data + (size_t)index * rn_dtype_size(fact->dtype);
    rn_convert(element, dtype, source, fact->dtype, 1);
}

int64_t rn_fact_int(const rn_fact *fact, int64_t index)
{
    int64_t element = 0;
    read_element(fact, index, RN_I64, &element);
    return element;
}

double rn_fact_real(const rn_fact *fact, int64_t index)
{
    double element = 0;
    read_element(fact, index, RN_F64, &element);
    return element;
}

bool rn_fact_value(const rn_fact *fact, int64_t index, rn_dim *value)
{
    if (fact->data == NULL) {
        if (fact->values != NULL) {
            *value = fact->values[index];
        }
        return fact->values != NULL;
    }

    if (rn_dtype_is_indirect(fact->dtype)) {
        return false;
    }

    *value = rn_dim_int(rn_fact_int(fact, index));
    if (rn_dtype_is_float(fact->dtype)) {
        double real = rn_fact_real(fact, index);
        return fabs(real) < 0x1p53 && real == (double)value->constant;
    }
    return fact->dtype != RN_U64 || value->constant >= 0;
}

bool rn_fact_is_symbolic(const rn_fact *fact)
{
    if (fact->values == NULL) {
        return false;
    }

    int64_t count = rn_fact_count(fact);
    for (int64_t i = 0; i < count; i++) {
        if (rn_dim_is_opaque(fact->values[i])) {
            return false;
        }
    }
    return true;
}

void rn_text_append_type(rn_text *text, const rn_fact *fact)
{
    rn_text_append(text, "%s", rn_dtype_name(fact->dtype));
    for (int i = 0; i < rn_fact_item_count(fact); i++) {
        rn_text_append(text, "%s", i == 0 ? "(" : ", ");
        rn_text_append_type(text, &fact->items[i]);
    }
    rn_text_append(text, "%s", fact->items != NULL ? ")" : "");
}

void rn_text_append_shape(rn_text *text, const rn_fact *fact)
{
    rn_text_append(text, "%s", fact->rank == RN_RANK_UNKNOWN ? "[..." : "[");
    for (int axis = 0; axis < fact->rank; axis++) {
        rn_text_append(text, "%s", axis > 0 ? ", " : "");
        rn_text_append_dim(text, fact->shape[axis]);
    }
    rn_text_append(text, "]");
}

void rn_text_append_fact(rn_text *text, const rn_fact *fact)
{
    rn_text_append_type(text, fact);
    rn_text_append(text, " ");
    rn_text_append_shape(text, fact);
}
