/*
 * Loads OpenBLAS on first use. Linking it would cost every program milliseconds at start-up and a
 * spinning worker thread, though most models never need it.
 */
#include "ops/kernels/blas.h"

#include "runnel/blas.h"
#include "runtime/base/dynamic.h"
#include "runtime/base/integer.h"

#include <cblas.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#define LIBRARY_NAME "libopenblas.so.0"

enum {
    REASON_CAPACITY = 256,

    /* Multiply-adds that are worth a call on another thread. */
    WORK_PER_TASK = 1 << 18,
};

static struct {
    bool is_loaded;
    bool is_thread_safe;
    char reason[REASON_CAPACITY];

    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(openblas_get_parallel) *get_parallel;
    __typeof__(openblas_get_num_threads) *get_num_threads;
    __typeof__(openblas_set_num_threads) *set_num_threads;
} blas;

static pthread_once_t load_once = PTHREAD_ONCE_INIT;
static atomic_bool wants_one_thread;

/* The serial build shares its buffers among callers without a lock of its own. */
static pthread_mutex_t serial_lock = PTHREAD_MUTEX_INITIALIZER;

static void load(void)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);

    blas.is_loaded = library != NULL && rn_find_function(library, "cblas_sgemm", &blas.sgemm) &&
                     rn_find_function(library, "cblas_dgemm", &blas.dgemm) &&
                     rn_find_function(library, "openblas_get_parallel", &blas.get_parallel) &&
                     rn_find_function(library, "openblas_get_num_threads", &blas.get_num_threads) &&
                     rn_find_function(library, "openblas_set_num_threads", &blas.set_num_threads);

    if (blas.is_loaded) {
        blas.is_thread_safe = blas.get_parallel() != OPENBLAS_SEQUENTIAL;
    } else {
        snprintf(blas.reason, sizeof blas.reason, "%s", dlerror());
    }
}

static bool is_available(void)
{
    pthread_once(&load_once, load);

    if (blas.is_loaded && atomic_load(&wants_one_thread)) {
        pthread_mutex_lock(&serial_lock);
        if (blas.get_num_threads() != 1) {
            blas.set_num_threads(1);
        }
        pthread_mutex_unlock(&serial_lock);
    }
    return blas.is_loaded;
}

void rn_blas_use_one_thread(void)
{
    atomic_store(&wants_one_thread, true);
}

bool rn_blas_is_built_in(void)
{
    return true;
}

rn_status rn_blas_require(void)
{
    if (!is_available()) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "this product needs OpenBLAS, which could not be loaded (%s); "
                       "on Debian or Ubuntu, install libopenblas0",
                       blas.reason);
    }
    return RN_OK;
}

/*
 * The OpenMP build takes its thread count from each calling thread, so one setting proves nothing.
 */
bool rn_blas_suits_pool(void)
{
    return is_available() && blas.get_parallel() == OPENBLAS_THREAD && blas.get_num_threads() == 1;
}

rn_status rn_blas_check_sizes(size_t m, size_t n, size_t k)
{
    if (m > INT_MAX || n > INT_MAX || k > INT_MAX) {
        return RN_FAIL(RN_LIMIT,
                       "a %zu x %zu x %zu product is beyond OpenBLAS's limit of %d a side", m, k, n,
                       INT_MAX);
    }
    return RN_OK;
}

static void multiply_rows(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_blas_product *product = context;
    size_t size = product->is_double ? sizeof(double) : sizeof(float);
    const void *left = (const char *)product->left + begin * product->k * size;
    void *output = (char *)product->output + begin * product->n * size;

    blasint m = (blasint)(end - begin);
    blasint n = (blasint)product->n;
    blasint k = (blasint)product->k;

    /* A stride of 0 would make OpenBLAS print a complaint. */
    blasint left_stride = RN_MAX(k, 1);
    blasint right_stride = product->right_transposed ? left_stride : n;
    enum CBLAS_TRANSPOSE right_order = product->right_transposed ? CblasTrans : CblasNoTrans;

    if (product->is_double) {
        blas.dgemm(CblasRowMajor, CblasNoTrans, right_order, m, n, k, 1.0, left, left_stride,
                   product->right, right_stride, 0.0, output, n);
    } else {
        blas.sgemm(CblasRowMajor, CblasNoTrans, right_order, m, n, k, 1.0f, left, left_stride,
                   product->right, right_stride, 0.0f, output, n);
    }
}

void rn_blas_multiply(rn_pool *pool, const rn_blas_product *product)
{
    if (product->n == 0) {
        return;
    }

    if (!rn_blas_suits_pool()) {
        pool = rn_pool_alone(pool);
    }

    /* Each call packs the right operand anew, so a thread gets one share and not several. */
    size_t share = product->m / (size_t)rn_pool_size(pool);
    size_t worthwhile = WORK_PER_TASK / RN_MAX(product->n * product->k, 1);
    rn_blas_product job = *product;

    if (!blas.is_thread_safe) {
        pthread_mutex_lock(&serial_lock);
    }

    rn_pool_for(pool, job.m, RN_MAX(share, worthwhile), multiply_rows, &job);

    if (!blas.is_thread_safe) {
        pthread_mutex_unlock(&serial_lock);
    }
}
