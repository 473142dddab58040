/* Proves that a mask with a finite fill hides its keys. */
#include "ops/kernels/soft_mask.h"

#include "runtime/base/half.h"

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

/* The product of a key with a query, or with itself if that is NULL. */
static float dot_key(const rn_attention *attention, const rn_attention_data *head, size_t key,
                     const float *query)
{
    const void *row = rn_attention_row(attention, head, RN_ATTENTION_KEY, key);
    if (!attention->reads_halves) {
        return dot(query != NULL ? query : row, row, attention->key_size);
    }

    float total = 0;
    for (size_t i = 0; i < attention->key_size; i++) {
        float element = rn_half_value(((const uint16_t *)row)[i]);
        total += element * (query != NULL ? query[i] : element);
    }
    return total;
}

void rn_score_bounds_widen(rn_score_bounds *bounds, const rn_attention *attention,
                           const rn_attention_data *head, size_t first_key)
{
    for (size_t i = first_key; i < attention->keys; i++) {
        bounds->longest_key = fmaxf(bounds->longest_key, sqrtf(dot_key(attention, head, i, NULL)));
    }

    for (size_t i = 0; i < attention->queries; i++) {
        const float *query = head->query + i * attention->layouts[RN_ATTENTION_QUERY].row_stride;
        size_t own_key = i + attention->keys - attention->queries;
        float own_score = attention->scoring.scale * dot_key(attention, head, own_key, query);
        float length = sqrtf(dot(query, query, attention->key_size));

        bounds->longest_query = fmaxf(bounds->longest_query, length);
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
