/* The searches with one sequence for each entry: it takes the best token, or draws one. */
#include "ops/kernels/fold.h"
#include "ops/kernels/norm.h"
#include "ops/search/scores.h"
#include "ops/search/strategies.h"
#include "ops/select/ranking.h"
#include "ops/shared/running.h"

/* Park and Miller's generator, which gives the draws that ONNX Runtime has on Linux. */
enum {
    GENERATOR_FACTOR = 16807,
    GENERATOR_MODULUS = INT32_MAX,
};

typedef struct {
    bool *has_ended; /* by row */

    /* Only for sampling. The arrays have an element for each token. */
    uint64_t generator;
    rn_ranked *heap;
    float *probabilities;
} single_state;

static rn_status start_greedy(const rn_search *search, void **state)
{
    single_state *own = RN_SEARCH_NEW(search, single_state, 1);
    bool *has_ended = RN_SEARCH_NEW(search, bool, search->rows);
    if (own == NULL || has_ended == NULL) {
        return RN_FAIL_MEMORY();
    }

    own->has_ended = has_ended;
    *state = own;
    return RN_OK;
}

static rn_status start_sampling(const rn_search *search, void **state)
{
    double seed = rn_search_setting(search, RN_SEARCH_SEED, 0);
    if (seed < 0) {
        return RN_FAIL(RN_BAD_INPUT, "the seed must not be negative");
    }

    RN_TRY(start_greedy(search, state));
    single_state *own = *state;
    own->generator = RN_MAX((uint64_t)seed % GENERATOR_MODULUS, 1);
    own->heap = RN_SEARCH_NEW(search, rn_ranked, search->vocabulary);
    own->probabilities = RN_SEARCH_NEW(search, float, search->vocabulary);
    return own->heap != NULL && own->probabilities != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static size_t find_best(const rn_search *search, single_state *own, float *scores)
{
    (void)own;
    const struct rn_fold_kernels *kernels = search->ctx->machine->kernels->fold;
    double best = 0;
    kernels->fold(RN_FOLD_MAX,
                  &(rn_sequences){scores, .count = 1, .length = search->vocabulary, .stride = 1},
                  &best);
    return kernels->find(scores, search->vocabulary, (float)best);
}

/* Keeps the likeliest tokens until they hold top_p of the probability, and filters the rest. */
static void keep_nucleus(const rn_search *search, const single_state *own, float *scores)
{
    const rn_search_params *params = search->params;
    size_t left = search->vocabulary;
    search->ctx->machine->kernels->norm->softmax_row(scores, own->probabilities, left, false);

    rn_tensor row = {.dtype = RN_F32, .data = scores};
    for (size_t token = 0; token < left; token++) {
        own->heap[token] = (rn_ranked){rn_order_key(&row, token), token};
    }
    rn_heap_build(own->heap, left);

    int64_t least = params->custom ? 1 : params->min_tokens_to_keep;
    double held = 0;
    for (int64_t kept = 0; left > 0 && (kept < least || held < params->top_p || params->top_p >= 1);
         kept++) {
        held += own->probabilities[rn_heap_pop(own->heap, left--).index];
    }
    for (size_t i = 0; i < left; i++) {
        scores[own->heap[i].index] = params->filter_value;
    }
}

static double next_fraction(single_state *own)
{
    const double range = GENERATOR_MODULUS - 1;
    double fraction = 0;
    for (int part = 0; part < 2; part++) {
        own->generator = own->generator * GENERATOR_FACTOR % GENERATOR_MODULUS;
        fraction = (fraction + (double)(own->generator - 1)) / range;
    }
    return fraction;
}

static size_t draw_token(const rn_search *search, single_state *own, float *scores)
{
    keep_nucleus(search, own, scores);
    search->ctx->machine->kernels->norm->softmax_row(scores, own->probabilities, search->vocabulary,
                                                     false);
    double total = 0;
    for (size_t token = 0; token < search->vocabulary; token++) {
        total += own->probabilities[token];
    }

    double target = next_fraction(own) * total;
    size_t token = 0;
    for (double below = own->probabilities[0]; below <= target && token + 1 < search->vocabulary;) {
        below += own->probabilities[++token];
    }
    return token;
}

typedef size_t token_picker(const rn_search *search, single_state *own, float *scores);

/* The token that ends a sequence becomes padding, like all after it. */
static void pick_each(rn_search *search, single_state *own, token_picker *pick)
{
    for (size_t row = 0; row < search->rows && rn_run_goes_on(search->ctx); row++) {
        rn_adjust_scores(search, row);
        int64_t token = (int64_t)pick(search, own, rn_search_scores(search, row));

        if (token == search->params->eos_token_id && !own->has_ended[row]) {
            own->has_ended[row] = true;
            search->open_entries--;
        }
        search->parents[row] = row;
        search->tokens[row] = (int32_t)(own->has_ended[row] ? search->params->pad_token_id : token);
    }
}

static void pick_greedily(rn_search *search, void *state)
{
    pick_each(search, state, find_best);
}

static void pick_at_random(rn_search *search, void *state)
{
    pick_each(search, state, draw_token);
}

static rn_status finish_single(const rn_search *search, void *state)
{
    (void)state;
    for (size_t row = 0; row < search->rows; row++) {
        for (size_t i = search->length; i < search->max_length; i++) {
            rn_search_sequence(search, row)[i] = (int32_t)search->params->pad_token_id;
        }
    }

    int64_t batch = (int64_t)search->batch;
    rn_tensor results[] = {
        {RN_I32, 2, search->sequences, {batch, (int64_t)search->max_length}},
        [RN_FILTERED_LOGITS] = {RN_F32, 2, search->scores, {batch, (int64_t)search->vocabulary}},
    };
    for (int i = 0; i <= RN_FILTERED_LOGITS; i++) {
        if (rn_run_output(search->ctx, i) != NULL) {
            RN_TRY(rn_run_deliver_output(search->ctx, i, &results[i]));
        }
    }
    return RN_OK;
}

const rn_strategy rn_greedy_strategy = {start_greedy, pick_greedily, finish_single};
const rn_strategy rn_sampling_strategy = {start_sampling, pick_at_random, finish_single};
