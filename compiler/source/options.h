/* What rn_options holds. */
#ifndef RN_SOURCE_OPTIONS_H
#define RN_SOURCE_OPTIONS_H

#include "compiler/source/custom.h"
#include "runnel/cache.h"
#include "runnel/device.h"
#include "runtime/base/arena.h"
#include "runtime/tensor/tensor.h"

/* A pinned symbol has a `size`. A pinned input, a weight and a file of data have a `tensor`. */
typedef struct rn_pin {
    const char *name;
    int64_t size;
    rn_tensor tensor;
    bool may_be_unused; /* a symbol that the model need not have */
    struct rn_pin *next;
} rn_pin;

/* The arguments of rn_options_add_gradient. No seed is "". */
typedef struct rn_gradient_request {
    const char *name;
    const char *y;
    const char *x;
    const char *seed;
    struct rn_gradient_request *next;
} rn_gradient_request;

/* All zeros is the defaults. */
struct rn_options {
    rn_arena arena;

    rn_allocator allocator;
    size_t memory_limit;
    int64_t load_time_limit_ns;
    int threads;
    rn_thread_pool *thread_pool; /* a reference, or NULL */
    const rn_device *device;
    bool has_chosen_device;
    int opset;
    bool only_lowers;
    bool maps_files;
    bool has_half_caches;
    bool is_to_be_frozen;
    rn_isa isa;
    const struct rn_kernels
        *kernels; /* a compiled model's, instead of what `isa` chooses; or NULL */
    rn_gemm_choice gemm;
    const char *data_folder;
    const char *cache_folder; /* or NULL */
    rn_cache_listener_fn *cache_listener;
    void *cache_listener_user;
    rn_pin *dim_pins; /* the latest first */
    rn_pin *input_pins;
    rn_pin *weights;
    rn_pin *data_files;
    rn_gradient_request *gradients; /* the earliest first */
    rn_custom *customs;
};

/* `options` may be NULL. */
static inline rn_allocator rn_options_allocator(const rn_options *options)
{
    return options != NULL ? options->allocator : (rn_allocator){0};
}

/* The same under a new budget of their memory limit, which the caller closes. */
RN_MUST_CHECK rn_status rn_options_open_allocator(const rn_options *options,
                                                  rn_allocator *allocator);

/*
 * Copies `options`, which may be NULL, with their lists in `arena`. The data folder, the weights
 * and the files, which only a loader reads, are left out. Even if this fails, the copy has a
 * reference to the thread pool, which its owner frees.
 */
RN_MUST_CHECK rn_status rn_options_copy(rn_options *copy, const rn_options *options,
                                        rn_arena *arena);

/* Adds the weights and the files to such a copy. */
RN_MUST_CHECK rn_status rn_options_copy_supplies(rn_options *copy, const rn_options *options,
                                                 rn_arena *arena);

/* The opset of ONNX's own domain that builders and scopes follow. */
int rn_options_opset(const rn_options *options);

/* The latest pin called `name`, or NULL. */
const rn_pin *rn_pin_find(const rn_pin *pins, const char *name);

#endif
