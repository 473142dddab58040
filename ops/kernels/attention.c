/* Cuts attention into blocks of queries or spans of keys, and shares them among threads. */
#include "ops/kernels/attention.h"

#include "ops/kernels/pack.h"
#include "ops/kernels/soft_mask.h"

#include <math.h>

enum {
    /* Up to this many queries would leave most lanes of a tile empty. */
    FEW_QUERIES = 4,

    /* Multiply-adds that are worth waking a thread for. */
    WORK_PER_THREAD = 1 << 16,
    TASKS_PER_THREAD = 4,
};

/* Room for a block's queries, sums and scores, and for a block of keys and of values. */
static size_t thread_scratch_size(const rn_attention *attention)
{
    size_t sizes = attention->key_size + attention->value_size;
    size_t floats =
        rn_size_add(rn_size_mul(RN_ATTENTION_BLOCK_QUERIES, sizes + RN_ATTENTION_BLOCK_KEYS),
                    rn_size_mul(RN_ATTENTION_BLOCK_KEYS, sizes));
    return rn_size_round_up(rn_size_mul(floats, sizeof(float)), RN_ALIGNMENT);
}

/* The most that a query has. */
static size_t span_count(const rn_attention *attention)
{
    size_t band = rn_size_of(attention->scoring.band);
    size_t keys = band > 0 ? RN_MIN(band, attention->keys) : attention->keys;
    return rn_size_pieces(keys, RN_ATTENTION_SPAN_KEYS);
}

size_t rn_attention_scratch_size(const rn_attention *attention, int threads)
{
    size_t rows = attention->batch * attention->heads * RN_MIN(attention->queries, FEW_QUERIES);
    size_t results = rn_size_mul(rows, span_count(attention));
    return rn_size_add(rn_size_mul(thread_scratch_size(attention), (size_t)threads),
                       rn_size_mul(results, rn_span_result_size(attention)));
}

typedef struct {
    const rn_attention *attention;
    const rn_attention_data *data;
    const struct rn_attention_rows_kernels *by_rows;
    char *scratch;

    /* When the queries are cut. */
    void (*attend)(const rn_attention_block *block);
    size_t unit; /* blocks begin on multiples of it */
    size_t blocks;

    /* When the keys are. */
    size_t spans;
    size_t sharers;
    char *span_results;
} attention_job;

static size_t head_start(const rn_attention *attention, int operand, size_t index)
{
    const rn_head_layout *layout = &attention->layouts[operand];
    return layout->offset + index / attention->heads * layout->batch_stride +
           index % attention->heads / layout->group * layout->head_stride;
}

rn_attention_data rn_attention_head(const rn_attention *attention, const rn_attention_data *data,
                                    size_t head)
{
    size_t element_size = attention->reads_halves ? sizeof(uint16_t) : sizeof(float);
    rn_attention_data own = *data;
    own.query += head_start(attention, RN_ATTENTION_QUERY, head);
    own.key = (const char *)own.key + head_start(attention, RN_ATTENTION_KEY, head) * element_size;
    own.value =
        (const char *)own.value + head_start(attention, RN_ATTENTION_VALUE, head) * element_size;
    own.output += head_start(attention, RN_ATTENTION_OUTPUT, head);
    if (own.peaks != NULL) {
        own.peaks += head * attention->queries;
    }
    if (own.mask != NULL) {
        size_t size = attention->mask_is_bool ? 1 : sizeof(float);
        own.mask = (const char *)own.mask + head_start(attention, RN_ATTENTION_MASK, head) * size;
    }
    return own;
}

static bool hides_keys_softly(const rn_attention *attention)
{
    return attention->scoring.soft.fill != 0 &&
           (attention->queries > 1 || attention->scoring.band > 0);
}

/* All the blocks of a head come to the same answer, so the cuts between them change no bits. */
static bool may_see_hidden_keys(const rn_attention *attention, const rn_attention_data *head)
{
    if (!hides_keys_softly(attention)) {
        return false;
    }

    rn_score_bounds bounds = {0};
    rn_score_bounds_widen(&bounds, attention, head, 0);
    return !rn_soft_mask_hides(&attention->scoring, &bounds);
}

/* A block without queries yet. It may point at `shortened`, which is filled in for it. */
static rn_attention_block head_block(const attention_job *job, size_t head, int thread,
                                     rn_attention *shortened)
{
    const rn_attention *attention = job->attention;
    if (job->data->last_keys != NULL) {
        *shortened = *attention;
        shortened->keys = (size_t)job->data->last_keys[head / attention->heads] + 1;
        shortened->padding = attention->queries - RN_MIN(attention->queries, shortened->keys);
        attention = shortened;
    }

    const float *sinks = job->data->sinks;
    return (rn_attention_block){
        .attention = attention,
        .head = rn_attention_head(attention, job->data, head),
        .sink = sinks != NULL ? sinks[head % attention->heads] : -INFINITY,
        .scratch = (float *)(job->scratch + (size_t)thread * thread_scratch_size(attention)),
    };
}

static size_t block_start(const attention_job *job, size_t block)
{
    size_t queries = job->attention->queries;
    return RN_MIN(rn_size_pieces(queries, job->unit) * block / job->blocks * job->unit, queries);
}

static void run_block(void *context, size_t task, int thread)
{
    const attention_job *job = context;
    rn_attention shortened;
    rn_attention_block block = head_block(job, task / job->blocks, thread, &shortened);

    block.first_query = block_start(job, task % job->blocks);
    block.end_query = block_start(job, task % job->blocks + 1);
    block.weighs_hidden_keys = may_see_hidden_keys(block.attention, &block.head);
    (block.weighs_hidden_keys ? job->by_rows->attend : job->attend)(&block);
}

static void run_by_queries(attention_job *job, const rn_kernels *kernels, rn_workers *workers)
{
    const rn_attention *attention = job->attention;
    size_t heads = attention->batch * attention->heads;
    bool takes_rows =
        attention->is_row_by_row || attention->queries <= FEW_QUERIES || job->data->peaks != NULL;

    job->attend = takes_rows ? job->by_rows->attend : kernels->attention_tiles->attend;
    job->unit = takes_rows ? 1 : RN_PANEL_VECTORS * kernels->lanes;
    job->blocks = rn_size_pieces(attention->queries, RN_ATTENTION_BLOCK_QUERIES);

    if (rn_workers_count(workers) > 1) {
        size_t wanted = rn_size_pieces((size_t)rn_workers_count(workers) * TASKS_PER_THREAD, heads);
        size_t most = rn_size_pieces(attention->queries, job->unit);
        job->blocks = RN_MAX(job->blocks, RN_MIN(wanted, most));
    }
    rn_workers_run(workers, heads * job->blocks, run_block, job);
}

static char *results_of(const attention_job *job, size_t head, size_t query)
{
    size_t row = head * job->attention->queries + query;
    return job->span_results + row * job->spans * rn_span_result_size(job->attention);
}

/* How many heads in a row read the same keys and values, and can do so together. */
static size_t sharer_count(const rn_attention *attention)
{
    size_t count = RN_ATTENTION_SHARERS;
    while (attention->layouts[RN_ATTENTION_KEY].group % count != 0 ||
           attention->layouts[RN_ATTENTION_VALUE].group % count != 0) {
        count--;
    }
    return count;
}

/* A task is one span for heads that share it, so that it leaves memory only once. */
static void weigh_shared_span(void *context, size_t task, int thread)
{
    const attention_job *job = context;
    size_t first_head = task / job->spans * job->sharers;
    size_t span = task % job->spans;

    rn_attention shortened;
    rn_attention_block heads[RN_ATTENTION_SHARERS];
    for (size_t i = 0; i < job->sharers; i++) {
        heads[i] = head_block(job, first_head + i, thread, &shortened);
    }

    for (size_t query = 0; query < job->attention->queries; query++) {
        rn_span_result *results[RN_ATTENTION_SHARERS];
        for (size_t i = 0; i < job->sharers; i++) {
            results[i] = (rn_span_result *)(results_of(job, first_head + i, query) +
                                            span * rn_span_result_size(job->attention));
        }
        job->by_rows->weigh_span((rn_attention_sharers){heads, job->sharers, query}, span, results);
    }
}

static void run_by_spans(attention_job *job, rn_workers *workers)
{
    const rn_attention *attention = job->attention;
    size_t heads = attention->batch * attention->heads;

    job->span_results =
        job->scratch + (size_t)rn_workers_count(workers) * thread_scratch_size(attention);
    rn_workers_run(workers, heads / job->sharers * job->spans, weigh_shared_span, job);

    for (size_t head = 0; head < heads; head++) {
        rn_attention shortened;
        rn_attention_block block = head_block(job, head, 0, &shortened);
        for (size_t query = 0; query < attention->queries; query++) {
            job->by_rows->join_spans(&block, query, results_of(job, head, query));
        }
    }
}

void rn_attention_run(const rn_kernels *kernels, rn_workers *workers, const rn_attention *attention,
                      const rn_attention_data *data, void *scratch)
{
    size_t rows = attention->batch * attention->heads * attention->queries;
    if (rows == 0) {
        return;
    }

    size_t row_work = attention->keys * (attention->key_size + attention->value_size);
    if (rn_size_mul(row_work, rows) < 2 * WORK_PER_THREAD) {
        workers = rn_workers_alone(workers);
    }

    attention_job job = {
        .attention = attention,
        .data = data,
        .by_rows = kernels->attention_rows,
        .scratch = scratch,
        .spans = span_count(attention),
        .sharers = sharer_count(attention),
    };
    bool gains_by_spans = job.spans > 1 || job.sharers > 1;
    if (attention->queries <= FEW_QUERIES && gains_by_spans && !hides_keys_softly(attention)) {
        run_by_spans(&job, workers);
    } else {
        run_by_queries(&job, kernels, workers);
    }
}
