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
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#define LIBRARY_NAME "libopenblas.so.0"

enum {
    /* Multiply-adds that are worth a call on another thread. */
    WORK_PER_TASK = 1 << 18,
};

static struct {
    bool was_tried;
    bool is_loaded;
    bool is_thread_safe;

    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(openblas_get_parallel) *get_parallel;
    __typeof__(openblas_get_num_threads) *get_num_threads;
    __typeof__(openblas_set_num_threads) *set_num_threads;
} blas;

static atomic_bool wants_one_thread;

/* It guards the loading, and every product in the serial build, whose callers share buffers. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/*
 * A fork while a thread is inside leaves the child with a library that may be half loaded, or whose
 * locks are held for good. That child keeps out of it.
 */
static atomic_int threads_inside;
static bool is_abandoned;

static void note_fork(void)
{
    is_abandoned = is_abandoned || atomic_load(&threads_inside) > 0;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

/* True calls for a leave(). */
static bool enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    if (!is_abandoned) {
        atomic_fetch_add(&threads_inside, 1);
    }
    return !is_abandoned;
}

static void leave(void)
{
    atomic_fetch_sub(&threads_inside, 1);
}

/*
 * As it loads, OpenBLAS starts a worker for each further processor that the calling thread may use,
 * and raises SIGINT if it cannot. So for one thread, it is shown one processor.
 */
static void *open_library(void)
{
    cpu_set_t allowed;
    cpu_set_t current;
    CPU_ZERO(&current);
    CPU_SET((size_t)sched_getcpu(), &current);

    bool is_confined = atomic_load(&wants_one_thread) &&
                       sched_getaffinity(0, sizeof allowed, &allowed) == 0 &&
                       sched_setaffinity(0, sizeof current, &current) == 0;

    void *library = dlopen(LIBRARY_NAME, RTLD_NOW | RTLD_LOCAL);
    if (is_confined) {
        sched_setaffinity(0, sizeof allowed, &allowed);
    }
    return library;
}

static void load(void)
{
    void *library = open_library();

    blas.was_tried = true;
    blas.is_loaded = library != NULL && rn_find_function(library, "cblas_sgemm", &blas.sgemm) &&
                     rn_find_function(library, "cblas_dgemm", &blas.dgemm) &&
                     rn_find_function(library, "openblas_get_parallel", &blas.get_parallel) &&
                     rn_find_function(library, "openblas_get_num_threads", &blas.get_num_threads) &&
                     rn_find_function(library, "openblas_set_num_threads", &blas.set_num_threads);

    if (blas.is_loaded) {
        blas.is_thread_safe = blas.get_parallel() != OPENBLAS_SEQUENTIAL;
    }
}

/* With `insists`, an earlier failure does not count, since its cause may have passed. */
static bool is_available(bool insists)
{
    pthread_mutex_lock(&lock);
    if (!blas.is_loaded && (insists || !blas.was_tried)) {
        load();
    }

    bool is_loaded = blas.is_loaded;
    if (is_loaded && atomic_load(&wants_one_thread) && blas.get_num_threads() != 1) {
        blas.set_num_threads(1);
    }
    pthread_mutex_unlock(&lock);
    return is_loaded;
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
    if (!enter()) {
        return RN_OK;
    }
    bool is_there = is_available(true);
    leave();

    if (!is_there) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "this product needs OpenBLAS, which could not be loaded (%s); "
                       "on Debian or Ubuntu, install libopenblas0",
                       dlerror());
    }
    return RN_OK;
}

/*
 * The OpenMP build takes its thread count from each calling thread, so one setting proves nothing.
 */
bool rn_blas_suits_pool(void)
{
    if (!enter()) {
        return false;
    }
    bool suits = is_available(false) && blas.get_parallel() == OPENBLAS_THREAD &&
                 blas.get_num_threads() == 1;
    leave();
    return suits;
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

typedef struct {
    const rn_blas_product *product;
    size_t call_rows;
} blas_job;

static void multiply_rows(void *context, size_t call, int thread)
{
    (void)thread;
    const blas_job *job = context;
    const rn_blas_product *product = job->product;
    size_t begin = call * job->call_rows;
    size_t end = RN_MIN(begin + job->call_rows, product->m);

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

/* Each call packs the right operand anew, so a thread gets one share unless that takes seconds. */
static size_t rows_per_call(const rn_blas_product *product, size_t threads)
{
    const size_t longest_call = (size_t)1 << 35;
    size_t row_work = RN_MAX(product->n * product->k, 1);

    size_t rows = RN_MIN(rn_size_pieces(product->m, threads), longest_call / row_work);
    return RN_MAX(rows, rn_size_pieces(WORK_PER_TASK, row_work));
}

void rn_blas_multiply(rn_pool *pool, const rn_blas_product *product)
{
    if (product->n == 0) {
        return;
    }

    if (product->is_for_stream || !enter()) {
        rn_blas_multiply_plainly(pool, product);
        return;
    }

    if (rn_pool_size(pool) > 1 && !rn_blas_suits_pool()) {
        pool = rn_pool_alone(pool);
    }

    blas_job job = {product, rows_per_call(product, (size_t)rn_pool_size(pool))};
    if (!blas.is_thread_safe) {
        pthread_mutex_lock(&lock);
    }

    rn_pool_run(pool, rn_size_pieces(product->m, job.call_rows), multiply_rows, &job);

    if (!blas.is_thread_safe) {
        pthread_mutex_unlock(&lock);
    }
    leave();
}
