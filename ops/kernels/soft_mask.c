/* Proves that a mask with a finite fill hides its keys. */
#include "ops/kernels/soft_mask.h"

#include <math.h>

/* A score this far below another has 4e-18 of its weight. */
static const double negligible_gap = 40;

/* Several sums at a time, so that each addition need not wait for the one before. */
static float dot(const float *left, const float *right, size_t count)
{
    enum {
        SUMS = 8
    };

    float sums[SUMS] = {0};
    size_t i = 0;
    for (; i + SUMS <= count; i += SUMS) {
        for (size_t j = 0; j < SUMS; j++) {
            sums[j] += left[i + j] * right[i + j];
        }
    }

    float total = 0;
    for (; i < count; i++) {
        total += left[i] * right[i];
    }
    for (size_t j = 0; j < SUMS; j++) {
        total += sums[j];
    }
    return total;
}

void rn_score_bounds_widen(rn_score_bounds *bounds, const rn_attention *attention,
                           const rn_attention_data *head, size_t first_key)
{
    size_t size = attention->key_size;
    size_t key_stride = attention->layouts[RN_ATTENTION_KEY].row_stride;

    for (size_t i = first_key; i < attention->keys; i++) {
        const float *key = head->key + i * key_stride;
        bounds->longest_key = fmaxf(bounds->longest_key, sqrtf(dot(key, key, size)));
    }

    for (size_t i = 0; i < attention->queries; i++) {
        const float *query = head->query + i * attention->layouts[RN_ATTENTION_QUERY].row_stride;
        const float *own_key = head->key + (i + attention->keys - attention->queries) * key_stride;
        float own_score = attention->scoring.scale * dot(query, own_key, size);

        bounds->longest_query = fmaxf(bounds->longest_query, sqrtf(dot(query, query, size)));
        bounds->lowest_own_score = fminf(bounds->lowest_own_score, own_score);
    }
}

bool rn_soft_mask_hides(const rn_scoring *scoring, const rn_score_bounds *bounds)
{
    double highest_hidden = scoring->soft.fill;
    if (scoring->soft.is_added) {
        highest_hidden +=
            fabsf(scoring->scale) * (double)bounds->longest_query * bounds->longest_key;
    }
    return highest_hidden + negligible_gap < bounds->lowest_own_score;
}
