/* Cuts attention into blocks of queries, and shares them among threads. */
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

/* Room for a block's queries and sums, and for a block of values and of scores. */
static size_t thread_scratch_size(const rn_attention *attention)
{
    size_t per_query = attention->key_size + attention->value_size + RN_ATTENTION_BLOCK_KEYS;
    size_t floats = rn_size_add(rn_size_mul(RN_ATTENTION_BLOCK_QUERIES, per_query),
                                rn_size_mul(RN_ATTENTION_BLOCK_KEYS, attention->value_size));
    return rn_size_round_up(rn_size_mul(floats, sizeof(float)), RN_ALIGNMENT);
}

size_t rn_attention_scratch_size(const rn_attention *attention, int threads)
{
    return rn_size_mul(thread_scratch_size(attention), (size_t)threads);
}

typedef struct {
    const rn_attention *attention;
    const rn_attention_data *data;
    void (*attend)(const rn_attention_block *block);
    void (*attend_by_rows)(const rn_attention_block *block);
    char *scratch;
    size_t unit; /* blocks begin on multiples of it */
    size_t blocks;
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
    rn_attention_data own = *data;
    own.query += head_start(attention, RN_ATTENTION_QUERY, head);
    own.key += head_start(attention, RN_ATTENTION_KEY, head);
    own.value += head_start(attention, RN_ATTENTION_VALUE, head);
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

/* All the blocks of a head come to the same answer, so the cuts between them change no bits. */
static bool may_see_hidden_keys(const rn_attention *attention, const rn_attention_data *head)
{
    bool hides_any = attention->queries > 1 || attention->scoring.band > 0;
    if (attention->scoring.soft.fill == 0 || !hides_any) {
        return false;
    }

    rn_score_bounds bounds = {0};
    rn_score_bounds_widen(&bounds, attention, head, 0);
    return !rn_soft_mask_hides(&attention->scoring, &bounds);
}

static size_t block_start(const attention_job *job, size_t block)
{
    size_t queries = job->attention->queries;
    return RN_MIN(rn_size_pieces(queries, job->unit) * block / job->blocks * job->unit, queries);
}

static void run_block(void *context, size_t task, int thread)
{
    const attention_job *job = context;
    const rn_attention *attention = job->attention;
    size_t head = task / job->blocks;

    rn_attention shortened;
    if (job->data->last_keys != NULL) {
        shortened = *attention;
        shortened.keys = (size_t)job->data->last_keys[head / attention->heads] + 1;
        shortened.padding = attention->queries - RN_MIN(attention->queries, shortened.keys);
        attention = &shortened;
    }

    const float *sinks = job->data->sinks;
    rn_attention_block block = {
        .attention = attention,
        .head = rn_attention_head(attention, job->data, head),
        .first_query = block_start(job, task % job->blocks),
        .end_query = block_start(job, task % job->blocks + 1),
        .sink = sinks != NULL ? sinks[head % attention->heads] : -INFINITY,
        .scratch = (float *)(job->scratch + (size_t)thread * thread_scratch_size(attention)),
    };
    block.weighs_hidden_keys = may_see_hidden_keys(attention, &block.head);
    (block.weighs_hidden_keys ? job->attend_by_rows : job->attend)(&block);
}

void rn_attention_run(const rn_kernels *kernels, rn_workers *workers, const rn_attention *attention,
                      const rn_attention_data *data, void *scratch)
{
    size_t heads = attention->batch * attention->heads;
    if (heads == 0 || attention->queries == 0) {
        return;
    }

    bool takes_rows =
        attention->is_row_by_row || attention->queries <= FEW_QUERIES || data->peaks != NULL;
    attention_job job = {
        .attention = attention,
        .data = data,
        .attend = takes_rows ? kernels->attention_rows->attend : kernels->attention_tiles->attend,
        .attend_by_rows = kernels->attention_rows->attend,
        .scratch = scratch,
        .unit = takes_rows ? 1 : RN_PANEL_VECTORS * kernels->lanes,
        .blocks = rn_size_pieces(attention->queries, RN_ATTENTION_BLOCK_QUERIES),
    };

    size_t row_work = attention->keys * (attention->key_size + attention->value_size);
    if (rn_size_mul(row_work, heads * attention->queries) < 2 * WORK_PER_THREAD) {
        workers = rn_workers_alone(workers);
    }
    if (rn_workers_count(workers) > 1) {
        size_t wanted = rn_size_pieces((size_t)rn_workers_count(workers) * TASKS_PER_THREAD, heads);
        size_t most = rn_size_pieces(attention->queries, job.unit);
        job.blocks = RN_MAX(job.blocks, RN_MIN(wanted, most));
    }
    rn_workers_run(workers, heads * job.blocks, run_block, &job);
}
