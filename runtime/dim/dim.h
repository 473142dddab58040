/*
 * What the library needs of symbolic dimensions beyond the public algebra. Arithmetic on plain
 * integers never allocates, so one `infer` serves both symbolic and concrete shapes.
 */
#ifndef RN_DIM_DIM_H
#define RN_DIM_DIM_H

#include "runnel/dim.h"
#include "runtime/base/table.h"
#include "runtime/base/text.h"

/* The largest value of a symbol. It makes a Slice that ends at INT32_MAX reach the end. */
enum {
    RN_MAX_SYMBOL = INT32_MAX
};

typedef struct rn_requirement rn_requirement;

/* Set the arena's allocator and zero the rest to make an empty one. */
struct rn_dims {
    rn_arena arena;
    rn_table atoms;
    rn_table sums;
    size_t atom_count;

    /* For the formulas of a stream; see signal.h. */
    const char *length_symbol;
    rn_requirement *requirements; /* the latest first */

    rn_status failure;
    const char *failure_reason;
};

/* Forgets every formula but keeps the memory. rn_arena_release on the arena frees it. */
void rn_dims_reset(rn_dims *dims);

static inline bool rn_dim_is_int(rn_dim dim)
{
    return dim.sum == NULL;
}

/* Whether `dim` is this very integer, or these are the very same formula. */
static inline bool rn_dim_is(rn_dim dim, int64_t value)
{
    return dim.sum == NULL && dim.constant == value;
}

static inline bool rn_dim_same(rn_dim left, rn_dim right)
{
    return left.sum == right.sum && left.constant == right.constant;
}

/* A size, or any integer, that no formula gives. Each is equal only to itself. */
rn_dim rn_dim_opaque_size(rn_dims *dims);
rn_dim rn_dim_opaque_int(rn_dims *dims);

/* Whether `dim` holds an opaque part, so that the symbols' values do not settle it. */
bool rn_dim_is_opaque(rn_dim dim);

/* Whether the symbol called `name` stands anywhere in `dim`. */
bool rn_dim_mentions(rn_dim dim, const char *name);

/* The name when `dim` is just a symbol, else NULL. */
const char *rn_dim_symbol_name(rn_dim dim);

/* Whether `dim` is just two sizes broadcast together. */
bool rn_dim_is_broadcast(rn_dim dim);

/* dim * scale + offset. */
rn_dim rn_dim_affine(rn_dims *dims, rn_dim dim, int64_t scale, int64_t offset);

rn_dim rn_dim_product(rn_dims *dims, const rn_dim *factors, int64_t count);

/*
 * The size of two axes broadcast together. False when they are sure not to fit. Two sizes that grow
 * with a stream's signal are required to be equal instead, and the result is the simpler.
 */
bool rn_dim_broadcast(rn_dims *dims, rn_dim left, rn_dim right, rn_dim *result);

/* Bounds that hold for all values of the symbols; INT64_MIN and INT64_MAX stand for none. */
int64_t rn_dim_lowest(rn_dim dim);
int64_t rn_dim_highest(rn_dim dim);

/* Lets later proofs use that `dim`, being the size of a tensor, is never negative. */
void rn_dim_assume_size(rn_dim dim);

void rn_text_append_dim(rn_text *text, rn_dim dim);

#endif
