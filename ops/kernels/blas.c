/*
 * Loads OpenBLAS on first use. Linking it would cost every program milliseconds at start-up and a
 * spinning worker thread, though most models never need it.
 */
#include "ops/kernels/blas.h"

#include "runnel/blas.h"
#include "runtime/base/integer.h"
#include "runtime/base/lock.h"
#include "runtime/os/affinity.h"
#include "runtime/os/clock.h"
#include "runtime/os/library.h"
#include "runtime/os/process.h"
#include "runtime/os/quota.h"

#include <cblas.h>
#include <limits.h>
#include <stdatomic.h>

enum {
    /* Multiply-adds that are worth a call on another thread. */
    WORK_PER_TASK = 1 << 18,

    PAUSE_NS = 100 * 1000,
};

/* It is only read once `is_loaded` is set. */
static struct {
    bool was_tried;
    bool is_loading; /* for good, in a child that was forked meanwhile */
    atomic_bool is_loaded;
    bool is_thread_safe;

    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(openblas_get_parallel) *get_parallel;
    __typeof__(openblas_get_num_threads) *get_num_threads;
    __typeof__(openblas_set_num_threads) *set_num_threads;
} blas;

static atomic_bool wants_one_thread;

/* It guards the loading, and every product in the serial build, whose callers share buffers. */
static rn_lock lock;

/*
 * A fork waits for the calls that are under way, and holds back new ones. Otherwise OpenBLAS would
 * stop its workers in the midst of a product, and leave the child with locks that are held for
 * good.
 */
static atomic_int calls_under_way;
static atomic_int forks_under_way;

static void wait_for_none(const atomic_int *count)
{
    while (atomic_load(count) > 0) {
        rn_sleep_ns(PAUSE_NS);
    }
}

static void begin_fork(void)
{
    atomic_fetch_add(&forks_under_way, 1);
    wait_for_none(&calls_under_way);
}

static void end_fork_in_parent(void)
{
    atomic_fetch_sub(&forks_under_way, 1);
}

static void end_fork_in_child(void)
{
    atomic_store(&calls_under_way, 0);
    atomic_store(&forks_under_way, 0);
}

static void end_call(void)
{
    atomic_fetch_sub(&calls_under_way, 1);
}

static void begin_call(void)
{
    atomic_fetch_add(&calls_under_way, 1);
    while (atomic_load(&forks_under_way) > 0) {
        end_call();
        wait_for_none(&forks_under_way);
        atomic_fetch_add(&calls_under_way, 1);
    }
}

/* It asks for twice as many, since a thread that has been joined may still count for a moment. */
static bool can_start_workers(int processors)
{
    int threads = RN_MIN(2 * processors - 1, RN_MAX_THREADS);
    rn_thread_pool pool = {0};
    rn_crew_loan loan;
    bool can_start = rn_thread_pool_lend(&pool, threads, &loan) == RN_OK && loan.threads == threads;

    rn_crew_loan_end(&loan);
    return can_start;
}

static void open_into(void *library)
{
    *(void **)library = rn_library_open("openblas", 0);
}

/*
 * As it loads, OpenBLAS starts a worker for each further processor that the calling thread may use,
 * and raises SIGINT if it cannot. So where it is to start none, it is shown one processor.
 */
static void *open_library(void)
{
    void *library = NULL;
    if (atomic_load(&wants_one_thread) || !can_start_workers(rn_affinity_count())) {
        rn_affinity_run_on_one(open_into, &library);
    } else {
        open_into(&library);
    }
    return library;
}

static bool load(void)
{
    void *library = open_library();
    bool is_whole = library != NULL && rn_library_find(library, "cblas_sgemm", &blas.sgemm) &&
                    rn_library_find(library, "cblas_dgemm", &blas.dgemm) &&
                    rn_library_find(library, "openblas_get_parallel", &blas.get_parallel) &&
                    rn_library_find(library, "openblas_get_num_threads", &blas.get_num_threads) &&
                    rn_library_find(library, "openblas_set_num_threads", &blas.set_num_threads);

    blas.is_thread_safe = is_whole && blas.get_parallel() != OPENBLAS_SEQUENTIAL;

    /* The handler that was added last runs first, so this one comes before OpenBLAS's own. */
    return is_whole && rn_process_on_fork(begin_fork, end_fork_in_parent, end_fork_in_child);
}

/* With `insists`, an earlier failure does not count, since its cause may have passed. */
static void load_once(bool insists)
{
    rn_lock_take(&lock);
    if (!blas.is_loaded && !blas.is_loading && (insists || !blas.was_tried)) {
        blas.was_tried = true;
        blas.is_loading = true;
        blas.is_loaded = load();
        blas.is_loading = false;
    }
    rn_lock_give_back(&lock);
}

/* OpenBLAS maps 128 MB for each thread that it works on, and tries for ever if that is refused. */
static bool is_usable(bool insists)
{
    if (rn_address_space_is_limited()) {
        return false;
    }
    if (!blas.is_loaded) {
        load_once(insists);
    }

    if (blas.is_loaded && atomic_load(&wants_one_thread) && blas.get_num_threads() != 1) {
        begin_call();
        rn_lock_take(&lock);
        blas.set_num_threads(1);
        rn_lock_give_back(&lock);
        end_call();
    }
    return blas.is_loaded;
}

void rn_blas_use_one_thread(void)
{
    atomic_store(&wants_one_thread, true);
}

rn_status rn_blas_require(void)
{
    if (rn_address_space_is_limited()) {
        return RN_FAIL(RN_UNSUPPORTED, "OpenBLAS was asked for, but it can hang where the address "
                                       "space is limited, as it is here");
    }
    if (!is_usable(true)) {
        const char *reason = rn_library_error();
        return RN_FAIL(RN_UNSUPPORTED,
                       "OpenBLAS was asked for, but could not be loaded (%s); "
                       "on Debian or Ubuntu, install libopenblas0",
                       reason != NULL ? reason : "it was left half loaded");
    }
    return RN_OK;
}

/*
 * The OpenMP build takes its thread count from each calling thread, so one setting proves nothing.
 */
static bool keeps_to_caller(void)
{
    return blas.get_parallel() == OPENBLAS_THREAD && blas.get_num_threads() == 1;
}

bool rn_blas_suits_workers(void)
{
    return is_usable(false) && keeps_to_caller();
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

    begin_call();
    if (!blas.is_thread_safe) {
        rn_lock_take(&lock);
    }

    if (product->is_double) {
        blas.dgemm(CblasRowMajor, CblasNoTrans, right_order, m, n, k, 1.0, left, left_stride,
                   product->right, right_stride, 0.0, output, n);
    } else {
        blas.sgemm(CblasRowMajor, CblasNoTrans, right_order, m, n, k, 1.0f, left, left_stride,
                   product->right, right_stride, 0.0f, output, n);
    }

    if (!blas.is_thread_safe) {
        rn_lock_give_back(&lock);
    }
    end_call();
}

/* Each call packs the right operand anew, so a thread gets one share unless that takes seconds. */
static size_t rows_per_call(const rn_blas_product *product, size_t threads)
{
    const uint64_t longest_call = (uint64_t)1 << 35;
    size_t row_work = RN_MAX(product->n * product->k, 1);

    size_t rows = (size_t)RN_MIN(rn_size_pieces(product->m, threads), longest_call / row_work);
    return RN_MAX(rows, rn_size_pieces(WORK_PER_TASK, row_work));
}

void rn_blas_multiply(rn_workers *workers, const rn_blas_product *product)
{
    if (product->n == 0) {
        return;
    }

    bool fits = product->m <= INT_MAX && product->n <= INT_MAX && product->k <= INT_MAX;
    bool is_large = rn_size_mul(product->m * product->n, product->k) >= WORK_PER_TASK;
    if (product->is_batch_invariant || !fits || !is_usable(is_large)) {
        rn_blas_multiply_plainly(workers, product);
        return;
    }

    if (!keeps_to_caller()) {
        workers = rn_workers_alone(workers);
    }

    blas_job job = {product, rows_per_call(product, (size_t)rn_workers_count(workers))};
    rn_workers_run(workers, rn_size_pieces(product->m, job.call_rows), multiply_rows, &job);
}
