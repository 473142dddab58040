/* Penalizes repeats, narrows the tokens down, and draws one. */
#include "pipeline/generate/sampler.h"

#include "loaders/base/try.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Tokens that are e^30 times less likely than the best add up to less than a float can show. */
#define NEGLIGIBLE_LOG_WEIGHT (-30.0)

typedef struct token_candidate {
    float weight; /* at first its score; then its chance, as a share of the best one's */
    uint32_t id;
} token_candidate;

typedef struct {
    token_candidate *items;
    size_t count;
} candidate_list;

static bool is_within(double value, double low, double high)
{
    return isgreaterequal(value, low) && islessequal(value, high);
}

rn_status rn_sampling_check(const rn_sampling *settings)
{
    if (!isfinite(settings->temperature) || settings->temperature < 0) {
        return STATUS_REFUSE("the temperature must be 0 or more, not %g", settings->temperature);
    }
    if (!isfinite(settings->repetition_penalty) || settings->repetition_penalty <= 0) {
        return STATUS_REFUSE("the repetition penalty must be above 0, not %g; 1 has no effect",
                             settings->repetition_penalty);
    }
    if (!is_within(settings->top_p, 0, 1) || !is_within(settings->min_p, 0, 1)) {
        return STATUS_REFUSE("top-p and min-p must be from 0 to 1, not %g and %g", settings->top_p,
                             settings->min_p);
    }
    return RN_OK;
}

void rn_sampler_release(token_sampler *sampler)
{
    free(sampler->candidates);
}

static bool has_score(token_scores scores, int64_t token)
{
    return token >= 0 && (uint64_t)token < scores.count;
}

void rn_scores_suppress(token_scores scores, rn_token_list tokens)
{
    for (size_t i = 0; i < tokens.count; i++) {
        if (has_score(scores, tokens.ids[i])) {
            scores.values[tokens.ids[i]] = -INFINITY;
        }
    }
}

/* All new scores are worked out before any is stored, so a token is penalized only once. */
static void penalize_repeats(token_sampler *sampler, token_scores scores, rn_token_list history)
{
    float penalty = (float)sampler->settings.repetition_penalty;
    size_t count = 0;

    for (size_t i = 0; i < history.count; i++) {
        if (has_score(scores, history.ids[i])) {
            float score = scores.values[history.ids[i]];
            sampler->candidates[count++] = (token_candidate){
                score < 0 ? score * penalty : score / penalty, (uint32_t)history.ids[i]};
        }
    }
    for (size_t i = 0; i < count; i++) {
        scores.values[sampler->candidates[i].id] = sampler->candidates[i].weight;
    }
}

static void forbid_repeated_ngrams(size_t length, token_scores scores, rn_token_list history)
{
    size_t lead = length - 1;
    for (size_t start = 0; start + lead < history.count; start++) {
        const int64_t *latest = history.ids + history.count - lead;
        if (memcmp(history.ids + start, latest, lead * sizeof *latest) == 0) {
            rn_scores_suppress(scores, (rn_token_list){history.ids + start + lead, 1});
        }
    }
}

/* The first of the highest scores. */
static rn_status find_best(token_scores scores, size_t *best)
{
    float highest = -INFINITY;
    for (size_t i = 0; i < scores.count; i++) {
        if (!(scores.values[i] <= highest)) {
            highest = scores.values[i];
            *best = i;
            if (isnan(highest)) {
                return STATUS_REFUSE("the model's score for token %zu is NaN", i);
            }
        }
    }
    return highest > -INFINITY ? RN_OK : STATUS_REFUSE("the settings leave no token to choose");
}

static bool comes_before(token_candidate first, token_candidate second)
{
    return first.weight > second.weight || (first.weight == second.weight && first.id < second.id);
}

static int compare_candidates(const void *first, const void *second)
{
    const token_candidate *left = first;
    const token_candidate *right = second;
    return (int)comes_before(*right, *left) - (int)comes_before(*left, *right);
}

static void keep_best(candidate_list *list, size_t count)
{
    qsort(list->items, list->count, sizeof *list->items, compare_candidates);
    list->count = list->count < count ? list->count : count;
}

/*
 * Lists the tokens that score above `floor`, or the best `top_k` of them. Whenever twice that many
 * have gathered, the worse half goes and the floor rises, so most tokens take one comparison.
 */
static void gather(token_scores scores, float floor, size_t top_k, candidate_list *list)
{
    for (size_t i = 0; i < scores.count; i++) {
        if (scores.values[i] > floor) {
            list->items[list->count++] = (token_candidate){scores.values[i], (uint32_t)i};
            if (top_k > 0 && list->count / 2 == top_k) {
                keep_best(list, top_k);
                floor = list->items[top_k - 1].weight;
            }
        }
    }

    if (top_k > 0) {
        keep_best(list, top_k);
    }
}

static double total_weight(const candidate_list *list)
{
    double total = 0;
    for (size_t i = 0; i < list->count; i++) {
        total += (double)list->items[i].weight;
    }
    return total;
}

static void drop_lighter_than(candidate_list *list, double weight)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if ((double)list->items[i].weight >= weight) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

static void keep_nucleus(candidate_list *list, double top_p)
{
    /* Tokens this light add up to less than the share that goes, so they need not be sorted. */
    double total = total_weight(list);
    drop_lighter_than(list, fmin(1, (1 - top_p) * total / (double)list->count));
    keep_best(list, list->count);

    size_t kept = 1;
    for (double sum = (double)list->items[0].weight; kept < list->count && sum < top_p * total;) {
        sum += (double)list->items[kept++].weight;
    }
    list->count = kept;
}

/* From 0 up to 1, by Steele, Lea and Flood's SplitMix64. */
static double next_uniform(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    uint64_t bits = *state;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return (double)((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

static uint32_t draw(token_sampler *sampler, token_scores scores, float highest)
{
    const rn_sampling *settings = &sampler->settings;
    candidate_list list = {sampler->candidates, 0};

    float floor = (float)((double)highest + settings->temperature * NEGLIGIBLE_LOG_WEIGHT);
    gather(scores, fminf(floor, nextafterf(highest, -INFINITY)), settings->top_k, &list);
    for (size_t i = 0; i < list.count; i++) {
        double below_best = (double)(list.items[i].weight - highest);
        list.items[i].weight = expf((float)(below_best / settings->temperature));
    }

    if (settings->top_p < 1) {
        keep_nucleus(&list, settings->top_p);
    }
    drop_lighter_than(&list, settings->min_p);

    double left = next_uniform(&sampler->random_state) * total_weight(&list);
    size_t chosen = 0;
    while (chosen + 1 < list.count && left >= (double)list.items[chosen].weight) {
        left -= (double)list.items[chosen++].weight;
    }
    return list.items[chosen].id;
}

static rn_status reserve_candidates(token_sampler *sampler, size_t count)
{
    if (count > sampler->capacity) {
        token_candidate *grown = reallocarray(sampler->candidates, count, 2 * sizeof *grown);
        if (!grown) {
            return STATUS_FAIL_MEMORY();
        }
        sampler->candidates = grown;
        sampler->capacity = 2 * count;
    }
    return RN_OK;
}

rn_status rn_sampler_choose(token_sampler *sampler, token_scores scores, rn_token_list history,
                            int64_t *token)
{
    const rn_sampling *settings = &sampler->settings;
    STATUS_TRY(reserve_candidates(sampler, scores.count + history.count));

    if (settings->repetition_penalty != 1) {
        penalize_repeats(sampler, scores, history);
    }
    if (settings->no_repeat_ngram > 0) {
        forbid_repeated_ngrams(settings->no_repeat_ngram, scores, history);
    }

    size_t best = 0;
    STATUS_TRY(find_best(scores, &best));
    bool is_certain = settings->temperature == 0 || isinf(scores.values[best]);
    *token = is_certain ? (int64_t)best : draw(sampler, scores, scores.values[best]);
    return RN_OK;
}
