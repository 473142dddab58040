/*
 * Running an operator a part at a time, so that a stream can pause in the middle of a long product.
 *
 * The caller *offers* a part to its workers, and calls the operator. An operator *accepts* if it
 * can be called again for each further part, on the same operands and scratch. The kernels that
 * share out its results then compute only that part of them, with the bits of the whole. An
 * operator that does not accept computes everything.
 */
#ifndef RN_BASE_PART_H
#define RN_BASE_PART_H

#include "runtime/base/integer.h"
#include "runtime/base/workers.h"

enum {
    RN_ALL_PARTS = 256
};

/* From `begin` up to `end`, out of RN_ALL_PARTS. */
typedef struct {
    int begin;
    int end;
} rn_part;

/* How many of `count` things lie before a place among the parts. */
static inline size_t rn_part_start(size_t count, int place)
{
    return (size_t)(((uint64_t)count * (uint64_t)place + RN_ALL_PARTS / 2) / RN_ALL_PARTS);
}

typedef struct {
    size_t begin;
    size_t end;
} rn_part_bounds;

/* Those of `count` things that belong to a part, cut on multiples of `unit`. */
static inline rn_part_bounds rn_part_of(rn_part part, size_t count, size_t unit)
{
    size_t units = rn_size_pieces(count, unit);
    return (rn_part_bounds){RN_MIN(rn_part_start(units, part.begin) * unit, count),
                            RN_MIN(rn_part_start(units, part.end) * unit, count)};
}

/* For the caller. Withdrawing the offer tells whether the operator computed only that part. */
void rn_workers_offer_part(rn_workers *workers, rn_part part);
bool rn_workers_withdraw_part(rn_workers *workers);

/* For an operator, which may still decline after it has accepted. `workers` may be NULL. */
void rn_workers_accept_part(rn_workers *workers, bool accepts);

/* For a kernel: the accepted part, or else the whole. `workers` may be NULL. */
rn_part rn_workers_part(const rn_workers *workers);

#endif
