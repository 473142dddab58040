/* The one door to the heap, which the host may replace. */
#ifndef RN_BASE_ALLOCATOR_H
#define RN_BASE_ALLOCATOR_H

#include "runnel/options.h"
#include "runtime/base/status.h"

/* A cache line, which also suits the widest vector. */
enum {
    RN_ALIGNMENT = 64
};

/* The bytes that all who share it may hold together. Any thread may draw on it. */
typedef struct rn_budget rn_budget;

/* All zeros means the C library's heap, without a limit. */
typedef struct rn_allocator {
    rn_allocate_fn *allocate;
    rn_release_fn *release;
    void *user;
    rn_budget *budget;
} rn_allocator;

/* Gives an allocator that has none a budget, which its copies then share. */
RN_MUST_CHECK rn_status rn_allocator_open_budget(rn_allocator *allocator, size_t limit);

/* A copy for memory that may outlive whoever opened the budget. It too must close that. */
rn_allocator rn_allocator_share_budget(const rn_allocator *allocator);

/* The budget ends with the last such call, by when all that it counts has been released. */
void rn_allocator_close_budget(rn_allocator *allocator);

/* Counts memory that comes from elsewhere towards the budget, if there is one, until a refund. */
RN_MUST_CHECK rn_status rn_allocator_charge(const rn_allocator *allocator, size_t size);
void rn_allocator_refund(const rn_allocator *allocator, size_t size);

/* Uninitialized memory on a multiple of RN_ALIGNMENT, even for a size of 0; NULL on failure. */
void *rn_allocate(const rn_allocator *allocator, size_t size);

/* Says that a new block is about to be filled. One system call costs less than a fault a page. */
void rn_populate(const rn_allocator *allocator, void *memory, size_t size);

/* Says that a part of a block holds nothing, so that the system can have its pages back. */
void rn_depopulate(const rn_allocator *allocator, void *memory, size_t size);

/* NULL is allowed. */
void rn_release(const rn_allocator *allocator, void *memory);

/* A block that only ever grows, so that steady use stops allocating. All zeros is an empty one. */
typedef struct rn_buffer {
    void *data;
    size_t capacity;
} rn_buffer;

/* Growing drops the contents, and failing leaves the buffer empty. */
RN_MUST_CHECK rn_status rn_buffer_reserve(rn_buffer *buffer, const rn_allocator *allocator,
                                          size_t size);

void rn_buffer_release(rn_buffer *buffer, const rn_allocator *allocator);

#endif
