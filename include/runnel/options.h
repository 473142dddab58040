/*
 * Choices for loading a model. A load copies what it needs, so options may be changed, reused or
 * freed afterwards. Any number of loads may read one rn_options at once, while no thread changes
 * it. Setters copy their strings and tensors.
 */
#ifndef RUNNEL_OPTIONS_H
#define RUNNEL_OPTIONS_H

#include "runnel/status.h"
#include "runnel/tensor.h"
#include "runnel/thread_pool.h"

#include <stdbool.h>

typedef struct rn_options rn_options;

typedef enum rn_isa {
    RN_ISA_BEST = 0, /* the fastest that this processor and this build share */
    RN_ISA_SCALAR = 1,
    RN_ISA_AVX2 = 2,
    RN_ISA_AVX512 = 3,
    RN_ISA_NEON = 4,
    RN_ISA_SIMD128 = 5, /* WebAssembly's */
} rn_isa;

typedef enum rn_gemm_choice {
    RN_GEMM_AUTO = 0, /* Runnel's own kernels, and OpenBLAS only where it does better */
    RN_GEMM_BLAS = 1, /* OpenBLAS for every float32 product, as a baseline to compare with */
} rn_gemm_choice;

/* Returns `size` bytes on a multiple of `alignment`, a power of two, or NULL. */
typedef void *rn_allocate_fn(void *user, size_t size, size_t alignment);

/* Never called with NULL. */
typedef void rn_release_fn(void *user, void *memory);

/* Makes options with the defaults. Free them with rn_options_free. */
RN_API RN_MUST_CHECK rn_status rn_options_create(rn_options **options);

/* Makes options with the same settings as `source`, or with the defaults if that is NULL. */
RN_API RN_MUST_CHECK rn_status rn_options_clone(const rn_options *source, rn_options **options);

/* NULL is allowed. */
RN_API void rn_options_free(rn_options *options);

/*
 * How many threads a load and each session work on, the caller's included, up to 256. The default,
 * 0, is as many as the affinity mask and the cgroup's quota allow. Workers that the system
 * refuses to start are done without.
 */
RN_API RN_MUST_CHECK rn_status rn_options_set_threads(rn_options *options, int threads);

/*
 * Has the model take its workers from `pool`, for the load and for all its sessions and streams. A
 * thread count of 0, or one above the pool's, then stands for the pool's. NULL, the default, gives
 * the model a pool of its own.
 */
RN_API void rn_options_set_thread_pool(rn_options *options, rn_thread_pool *pool);

/*
 * The opset of ONNX's own domain that a builder's nodes and rn_apply follow. The default, 0, is 27
 * in every release, so that a program keeps its results. A file says for itself which it follows.
 */
RN_API RN_MUST_CHECK rn_status rn_options_set_opset(rn_options *options, int opset);

/* Whether to fold and fuse the graph. On by default. */
RN_API void rn_options_set_optimize(rn_options *options, bool optimize);

/* A load fails with RN_UNSUPPORTED when the processor or the build lacks the instruction set. */
RN_API void rn_options_set_isa(rn_options *options, rn_isa isa);

/* RN_GEMM_AUTO by default. With RN_GEMM_BLAS, a load fails if OpenBLAS cannot be used. */
RN_API void rn_options_set_gemm(rn_options *options, rn_gemm_choice choice);

/*
 * Has a load map the model's files instead of reading them. It is quicker, and weights that are
 * seldom read take no memory. In return the caller promises that nothing writes to the files or
 * truncates them while the model lives; renaming and deleting them is safe. Off by default.
 */
RN_API void rn_options_set_map_files(rn_options *options, bool map_files);

/*
 * Makes the inputs and outputs that are a decoder's caches float16 where the file has float32. That
 * halves their memory and the time to read them, and rounds each key and value.
 */
RN_API void rn_options_set_half_caches(rn_options *options, bool half_caches);

/*
 * Where the model, its sessions and its streams get their memory, apart from the pages that hold
 * its files. The functions may be called from several threads at once, and `user` must outlive the
 * model.
 */
RN_API void rn_options_set_allocator(rn_options *options, rn_allocate_fn *allocate,
                                     rn_release_fn *release, void *user);

/*
 * The most memory that a model, its sessions and its streams may hold together. Files that were
 * read count, and mapped ones do not. Past it a call fails with RN_OUT_OF_MEMORY. The default, 0,
 * is three quarters of the machine's memory, or of the cgroup's limit if that is less.
 */
RN_API void rn_options_set_memory_limit(rn_options *options, size_t bytes);

/* The limit that a load would have, in bytes. NULL stands for the default options. */
RN_API size_t rn_options_memory_limit(const rn_options *options);

/*
 * The longest that a load may work on a model once it has read the file, and so too a stream or a
 * session that builds a graph of its own. Past it the call fails with RN_CANCELLED. The default, 0,
 * is no limit.
 */
RN_API RN_MUST_CHECK rn_status rn_options_set_load_time_limit(rn_options *options, double seconds);

/* The folder that holds the external data of a model loaded from memory. */
RN_API RN_MUST_CHECK rn_status rn_options_set_data_folder(rn_options *options, const char *path);

/* Fixes the size of the input axes called `symbol`. A load fails when no axis has that name. */
RN_API RN_MUST_CHECK rn_status rn_options_pin_dim(rn_options *options, const char *symbol,
                                                  int64_t size);

/*
 * Turns an input into a constant, a copy of `value`; the model then no longer lists that input. It
 * also replaces the default of an input that has one, which runs then cannot feed.
 */
RN_API RN_MUST_CHECK rn_status rn_options_pin_input(rn_options *options, const char *name,
                                                    const rn_tensor *value);

/* Forgets every pinned size and input. */
RN_API void rn_options_clear_pins(rn_options *options);

/*
 * Adds an output called `name`, after the model's own, which holds the gradient of the value `y`
 * with respect to the value `x`, and so has the dtype and shape of `x`. Both are floats of the main
 * graph: inputs, weights, outputs or any other named values. A NULL `name` is `x` and "_grad".
 *
 * With a NULL `seed` it is the gradient of the sum of `y`. Otherwise the model gets a further input
 * of that name, with the dtype and shape of `y`, and it is the gradient of the sum of `seed * y`.
 * Gradients that have the same `y` and `seed` share that input, and one backward pass.
 *
 * A load fails with RN_UNSUPPORTED when an operator between `x` and `y` has no gradient.
 */
RN_API RN_MUST_CHECK rn_status rn_options_add_gradient(rn_options *options, const char *name,
                                                       const char *y, const char *x,
                                                       const char *seed);

#endif
