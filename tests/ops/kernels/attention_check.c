/* The attention kernels against a plain twin that holds each whole row of scores. */
#include "ops/kernels/attention.h"
#include "tests/support/kernels.h"

#include <math.h>

enum {
    MOST_KEYS = 600,
    MOST_VALUE_SIZE = 150,
};

static const float *row_of(const rn_attention *attention, int operand, const float *data,
                           size_t head, size_t row)
{
    const rn_head_layout *layout = &attention->layouts[operand];
    return data + head / layout->group * layout->head_stride + row * layout->row_stride;
}

static double plain_score(const rn_attention *attention, const rn_attention_data *data, size_t head,
                          size_t query, size_t key)
{
    const rn_scoring *scoring = &attention->scoring;
    int64_t keys = data->last_keys != NULL ? data->last_keys[0] + 1 : (int64_t)attention->keys;
    int64_t lead = keys - (int64_t)attention->queries;
    int64_t age =
        (int64_t)query + (data->last_keys != NULL ? RN_MAX(lead, 0) : lead) - (int64_t)key;
    if ((int64_t)key >= keys || (scoring->is_causal && age < 0) ||
        (scoring->band > 0 && age >= scoring->band)) {
        return -INFINITY;
    }

    const float *left = row_of(attention, RN_ATTENTION_QUERY, data->query, head, query);
    const float *right = row_of(attention, RN_ATTENTION_KEY, data->key, head, key);
    double score = 0.0;
    for (size_t i = 0; i < attention->key_size; i++) {
        score += (double)left[i] * right[i] * scoring->scale;
    }
    if (scoring->softcap > 0) {
        score = scoring->softcap * tanh(score / scoring->softcap);
    }

    size_t at =
        query * attention->layouts[RN_ATTENTION_MASK].row_stride + key * attention->mask_key_stride;
    if (data->mask == NULL) {
        return score;
    }
    if (attention->mask_is_bool) {
        return ((const bool *)data->mask)[at] ? score : scoring->mask_fill;
    }
    return score + ((const float *)data->mask)[at];
}

static void check_row(const rn_attention *attention, const rn_attention_data *data, size_t head,
                      size_t query)
{
    double weights[MOST_KEYS];
    double total = data->sinks != NULL ? exp((double)data->sinks[head]) : 0.0;
    for (size_t key = 0; key < attention->keys; key++) {
        weights[key] = exp(plain_score(attention, data, head, query, key));
        total += weights[key];
    }

    const float *output = row_of(attention, RN_ATTENTION_OUTPUT, data->output, head, query);
    for (size_t i = 0; i < attention->value_size; i++) {
        double expected = 0.0;
        for (size_t key = 0; key < attention->keys; key++) {
            double weight =
                total == 0.0 && (attention->scoring.zeroes_nan || attention->scoring.zeroes_blind)
                    ? 0.0
                    : weights[key] / total;
            expected += weight * row_of(attention, RN_ATTENTION_VALUE, data->value, head, key)[i];
        }
        REQUIRE(test_is_close(output[i], expected, 5e-6));
    }
}

/* Lays an operand out either way, and returns random data for it. */
static float *random_operand(rn_attention *attention, int operand, size_t group, size_t rows,
                             size_t size)
{
    size_t heads = attention->heads / group;
    bool is_token_major = test_random_int(0, 1);
    attention->layouts[operand] = (rn_head_layout){
        .head_stride = is_token_major ? size : rows * size,
        .row_stride = is_token_major ? heads * size : size,
        .group = group,
    };
    return test_guarded_floats(heads * rows * size);
}

static const void *random_mask(rn_attention *attention)
{
    size_t rows = test_random_int(0, 1) ? attention->queries : 1;
    size_t columns = test_random_int(0, 3) ? attention->keys : 1;
    attention->mask_is_bool = test_random_int(0, 1);
    attention->mask_key_stride = columns > 1;
    attention->layouts[RN_ATTENTION_MASK] =
        (rn_head_layout){.row_stride = rows > 1 ? columns : 0, .group = 1};

    bool *shown = test_guarded(rows * columns);
    float *added = test_guarded_floats(rows * columns);
    for (size_t i = 0; i < rows * columns; i++) {
        shown[i] = test_random_int(0, 2) != 0;
        added[i] = shown[i] ? added[i] : -INFINITY;
    }
    return attention->mask_is_bool ? (const void *)shown : added;
}

static rn_attention_data random_problem(rn_attention *attention, bool is_long)
{
    *attention = (rn_attention){
        .scoring.scale = 0.5f,
        .scoring.mask_fill = test_random_int(0, 1) ? -INFINITY : -2.0f,
        .scoring.is_causal = test_random_int(0, 1),
        .scoring.band = test_random_int(0, 1) * test_random_int(1, is_long ? MOST_KEYS : 9),
        .scoring.zeroes_blind = test_random_int(0, 1),
        .scoring.zeroes_nan = test_random_int(0, 1),
        .batch = 1,
        .heads = 2,
        .queries = (size_t)test_random_int(1, is_long && test_random_int(0, 1) ? 150
                                              : is_long                        ? 4
                                                                               : 20),
        .keys = (size_t)test_random_int(is_long ? 150 : 0, is_long ? MOST_KEYS : 20),
        .key_size = (size_t)test_random_int(1, 20),
        .value_size = (size_t)test_random_int(1, test_random_int(0, 3) == 0 ? MOST_VALUE_SIZE : 44),
    };

    size_t group = (size_t)test_random_int(1, 2);
    size_t queries = attention->queries;
    rn_attention_data data = {0};
    data.query = random_operand(attention, RN_ATTENTION_QUERY, 1, queries, attention->key_size);
    data.key =
        random_operand(attention, RN_ATTENTION_KEY, group, attention->keys, attention->key_size);
    data.value = random_operand(attention, RN_ATTENTION_VALUE, group, attention->keys,
                                attention->value_size);
    data.output = random_operand(attention, RN_ATTENTION_OUTPUT, 1, queries, attention->value_size);
    data.mask = test_random_int(0, 2) != 0 ? random_mask(attention) : NULL;
    return data;
}

static void add_decoder_options(rn_attention *attention, rn_attention_data *data)
{
    attention->scoring.softcap = test_random_int(0, 3) == 0 ? 0.75f : 0.0f;
    data->sinks = test_random_int(0, 3) == 0 ? test_guarded_floats(attention->heads) : NULL;

    if (attention->keys > 0 && test_random_int(0, 2) == 0) {
        int32_t *last_key = test_guarded(sizeof *last_key);
        *last_key = (int32_t)test_random_int(0, (int)attention->keys - 1);
        data->last_keys = last_key;
    }
}

static void run(const rn_kernels *kernels, rn_workers *workers, const rn_attention *attention,
                const rn_attention_data *data)
{
    void *scratch = test_guarded(rn_attention_scratch_size(attention, rn_workers_count(workers)));
    rn_attention_run(kernels, workers, attention, data, scratch);
}

static void check_against_twin(const rn_kernels *kernels)
{
    rn_workers *workers = NULL;
    rn_thread_pool pool = {0};
    REQUIRE_OK(rn_workers_create(&(rn_allocator){0}, &pool, 3, &workers));

    for (int round = 0; round < 160; round++) {
        rn_attention attention;
        rn_attention_data data = random_problem(&attention, round % 7 == 0);
        add_decoder_options(&attention, &data);
        attention.is_row_by_row = round % 3 == 0;
        run(kernels, NULL, &attention, &data);
        for (size_t i = 0; i < attention.heads * attention.queries; i++) {
            check_row(&attention, &data, i % attention.heads, i / attention.heads);
        }

        size_t count = attention.heads * attention.queries * attention.value_size;
        const float *alone = data.output;
        data.output = test_guarded_floats(count);
        run(kernels, workers, &attention, &data);
        for (size_t i = 0; i < count; i++) {
            REQUIRE(test_is_close(data.output[i], alone[i], 0.0));
        }
        test_release_guarded();
    }
    rn_workers_free(workers);
}

static void results_match_the_twin_whatever_the_threads(void)
{
    test_each_table(check_against_twin);
}

/* Replaces floats with random float16 values, and returns those. */
static const uint16_t *random_halves(const void *floats, size_t count)
{
    const int64_t one = 0x3c00;
    uint16_t *halves = test_guarded(count * sizeof *halves);
    for (size_t i = 0; i < count; i++) {
        int64_t magnitude = test_random_int(0, one);
        int sign = (int)test_random_int(0, 1);
        int exponent = (int)(magnitude >> 10);
        int fraction = (int)(magnitude & 0x3ff) + (exponent > 0 ? 0x400 : 0);

        halves[i] = (uint16_t)(sign << 15 | magnitude);
        ((float *)floats)[i] =
            ldexpf((float)(sign ? -fraction : fraction), RN_MAX(exponent, 1) - 25);
    }
    return halves;
}

static void check_halves(const rn_kernels *kernels)
{
    for (int round = 0; round < 24; round++) {
        rn_attention attention;
        rn_attention_data data = random_problem(&attention, round % 4 == 0);
        size_t keys = attention.heads / attention.layouts[RN_ATTENTION_KEY].group * attention.keys;
        size_t count = attention.heads * attention.queries * attention.value_size;

        rn_attention_data halves = data;
        halves.key = random_halves(data.key, keys * attention.key_size);
        halves.value = random_halves(data.value, keys * attention.value_size);
        halves.output = test_guarded_floats(count);

        run(kernels, NULL, &attention, &data);
        attention.reads_halves = true;
        run(kernels, NULL, &attention, &halves);
        for (size_t i = 0; i < count; i++) {
            REQUIRE(test_is_close(halves.output[i], data.output[i], 0.0));
        }
        test_release_guarded();
    }
}

static void float16_keys_and_values_give_what_their_floats_do(void)
{
    test_each_table(check_halves);
}

static void check_streaming(const rn_kernels *kernels)
{
    for (int round = 0; round < 6; round++) {
        rn_attention whole;
        rn_attention_data data = random_problem(&whole, true);
        whole.scoring.is_causal = true;
        whole.is_row_by_row = true;
        whole.heads = 1;
        whole.layouts[RN_ATTENTION_KEY].group = 1;
        data.mask = NULL;
        run(kernels, NULL, &whole, &data);

        for (size_t query = 0; query < whole.queries; query++) {
            size_t end = query + whole.keys - whole.queries + 1;
            size_t band = (size_t)whole.scoring.band;
            rn_attention one = whole;
            one.queries = 1;
            one.keys = band > 0 ? RN_MIN(band, end) : end;

            float output[MOST_VALUE_SIZE];
            rn_attention_data cached = {
                .query = row_of(&whole, RN_ATTENTION_QUERY, data.query, 0, query),
                .key = row_of(&whole, RN_ATTENTION_KEY, data.key, 0, end - one.keys),
                .value = row_of(&whole, RN_ATTENTION_VALUE, data.value, 0, end - one.keys),
                .output = output,
            };
            _Alignas(RN_ALIGNMENT) static char scratch[1 << 19];
            REQUIRE(rn_attention_scratch_size(&one, 1) <= sizeof scratch);
            rn_attention_run(kernels, NULL, &one, &cached, scratch);

            const float *expected = row_of(&whole, RN_ATTENTION_OUTPUT, data.output, 0, query);
            REQUIRE(test_same_bits(output, expected, whole.value_size));
        }
        test_release_guarded();
    }
}

static void a_streamed_query_needs_only_the_keys_that_it_sees(void)
{
    test_each_table(check_streaming);
}

const test_case attention_checks[] = {
    TEST(results_match_the_twin_whatever_the_threads),
    TEST(float16_keys_and_values_give_what_their_floats_do),
    TEST(a_streamed_query_needs_only_the_keys_that_it_sees),
    {0},
};
