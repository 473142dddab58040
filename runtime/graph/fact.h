/* What is known of a value before it is computed. */
#ifndef RN_GRAPH_FACT_H
#define RN_GRAPH_FACT_H

#include "runtime/dim/dim.h"
#include "runtime/tensor/tensor.h"

enum {
    RN_RANK_UNKNOWN = -1,

    /* Inference works out the contents of tensors up to this size, which is what shapes need. */
    RN_SMALL_COUNT = 64,
};

typedef struct rn_fact {
    rn_dtype dtype; /* may be RN_DTYPE_UNKNOWN when the rank is unknown */
    int rank;

    /*
     * The contents, when they are known. A file's weights stay where they are, so may be unaligned.
     */
    const void *data;

    /* Otherwise, for a small tensor of whole numbers: each element as a formula, or NULL. */
    const rn_dim *values;

    /*
     * For a container, or NULL: one fact for all of its items, or a map's two. An opaque size in
     * there may differ from item to item.
     */
    const struct rn_fact *items;

    rn_dim shape[RN_MAX_RANK];
} rn_fact;

/* How many facts `items` points at. */
static inline int rn_fact_item_count(const rn_fact *fact)
{
    if (fact->items == NULL) {
        return 0;
    }
    return fact->dtype == RN_DTYPE_MAP ? 2 : 1;
}

/* `tensor->data` becomes the known contents, so pass NULL there for none. */
void rn_fact_from_tensor(rn_fact *fact, const rn_tensor *tensor);

/* Describes a fact of fixed shape as a tensor, whose data is the known contents or NULL. */
RN_MUST_CHECK rn_status rn_fact_to_tensor(const rn_fact *fact, rn_tensor *tensor);

/* Whether the rank is known and every size is an integer. */
static inline bool rn_fact_is_fixed(const rn_fact *fact)
{
    for (int axis = 0; axis < fact->rank; axis++) {
        if (!rn_dim_is_int(fact->shape[axis])) {
            return false;
        }
    }
    return fact->rank != RN_RANK_UNKNOWN;
}

/* The number of elements, at most INT64_MAX; -1 when the shape is not fixed. */
int64_t rn_fact_count(const rn_fact *fact);

/* Fails if the fixed axes alone make too large a tensor. Products of them are safe afterwards. */
RN_MUST_CHECK rn_status rn_fact_check_size(const rn_fact *fact);

/* The bytes of a fact of fixed shape, at most SIZE_MAX. */
size_t rn_fact_bytes(const rn_fact *fact);

/* The same with the text of known strings, as often as the elements repeat it. */
size_t rn_fact_bytes_read(const rn_fact *fact);

/* Whether the ranks are known and the shapes are the very same formulas. */
bool rn_fact_same_shape(const rn_fact *left, const rn_fact *right);

/* One element of a fact that has `data`, converted. */
int64_t rn_fact_int(const rn_fact *fact, int64_t index);
double rn_fact_real(const rn_fact *fact, int64_t index);

/* One element as a formula. False when it is unknown or not a whole number that a dim can hold. */
bool rn_fact_value(const rn_fact *fact, int64_t index, rn_dim *value);

/* Whether `values` holds formulas that the input symbols settle. */
bool rn_fact_is_symbolic(const rn_fact *fact);

/* Append "float32" or "sequence(float32)"; "[batch, 80]"; and both. */
void rn_text_append_type(rn_text *text, const rn_fact *fact);
void rn_text_append_shape(rn_text *text, const rn_fact *fact);
void rn_text_append_fact(rn_text *text, const rn_fact *fact);

#endif
