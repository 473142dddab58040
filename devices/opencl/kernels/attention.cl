/*
 * Attention, with a running softmax, so that no scores go to memory.
 *
 * A work-group takes some queries of one head and some columns of its output, and steps through
 * the keys a tile at a time. Each line of SIDE work items has the same queries. The items of a line
 * share out the tile's keys while they score them, and then the columns while they sum the values.
 */
#define TILE_QUERIES (SIDE * OCL_ATTENTION_QUERIES)
#define TILE_KEYS (SIDE * OCL_ATTENTION_KEYS)
#define TILE_COLUMNS (SIDE * OCL_ATTENTION_COLUMNS)

/* The weight of a key that a query does not see. Unlike 0, it lets no NaN in from the key's value.
 */
#define UNSEEN (-1.0f)

typedef struct {
    float queries[SIDE][TILE_QUERIES + 1];
    float keys[SIDE][TILE_KEYS + 1];
    float values[SIDE][TILE_COLUMNS];
    float weights[TILE_QUERIES][TILE_KEYS + 1];
    float shares[TILE_QUERIES][SIDE + 1];
} staging;

typedef struct {
    float peak;     /* the highest score so far */
    long_sum total; /* of this item's weights, e^(score - peak) */
    long_sum sums[OCL_ATTENTION_COLUMNS];
} running_row;

int line_of_item(void)
{
    return get_local_id(0) / SIDE;
}

int lane_of_item(void)
{
    return get_local_id(0) % SIDE;
}

int head_start(ocl_heads layout, int batch, int head)
{
    return layout.start + batch * layout.batch_stride + head / layout.group * layout.head_stride;
}

/* The keys from x up to y are those that a query's place lets it see. */
int2 shown_keys(const ocl_attention *job, int query)
{
    const int past_own = query + job->keys - job->queries + 1;
    return (int2)(job->band > 0 && past_own > job->band ? past_own - job->band : 0,
                  job->is_causal ? clamp(past_own, 0, job->keys) : job->keys);
}

/* Where a finite fill stands for that rule, the hidden keys are weighed too. */
int2 weighed_keys(const ocl_attention *job, int query)
{
    const int2 shown = shown_keys(job, query);
    return job->soft_fill == 0.0f ? shown : (int2)(0, job->soft_only_by_age ? shown.y : job->keys);
}

bool lies_within(int2 range, int key)
{
    return key >= range.x && key < range.y;
}

void multiply_keys(const ocl_attention *job, local staging *stage, global const float *queries,
                   global const float *keys, int2 corner,
                   float products[OCL_ATTENTION_QUERIES][OCL_ATTENTION_KEYS])
{
    const int line = line_of_item();
    const int lane = lane_of_item();

    for (int depth = 0; depth < job->key_size; depth += SIDE) {
        const int k = depth + lane;
        for (int i = line; i < TILE_QUERIES; i += SIDE) {
            const int row = min(corner.x + i, job->queries - 1) * job->query.row_stride;
            stage->queries[lane][i] = k < job->key_size ? queries[row + k] : 0.0f;
        }
        for (int j = line; j < TILE_KEYS; j += SIDE) {
            const int row = min(corner.y + j, job->keys - 1) * job->key.row_stride;
            stage->keys[lane][j] = k < job->key_size ? keys[row + k] : 0.0f;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int step = 0; step < SIDE; step++) {
#pragma unroll
            for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
#pragma unroll
                for (int j = 0; j < OCL_ATTENTION_KEYS; j++) {
                    products[i][j] +=
                        stage->queries[step][line + i * SIDE] * stage->keys[step][lane + j * SIDE];
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

typedef struct {
    global const float *terms;
    global const uchar *truths;
} head_mask;

float score_of(const ocl_attention *job, head_mask mask, int query, int key, float product)
{
    if (!lies_within(weighed_keys(job, query), key)) {
        return -INFINITY;
    }

    float score = product * job->scale;
    score = job->softcap > 0.0f ? job->softcap * tanh(score / job->softcap) : score;

    const int place = query * job->mask.row_stride + key * job->mask_key_stride;
    if (job->mask_kind == OCL_ADDED_MASK) {
        score += mask.terms[place];
    } else if (job->mask_kind == OCL_BOOL_MASK && mask.truths[place] == 0) {
        score = job->mask_fill;
    }

    if (lies_within(shown_keys(job, query), key)) {
        return score;
    }
    return job->soft_fill_is_added ? score + job->soft_fill : job->soft_fill;
}

/* While every score is -inf, taking their peak from them would make NaN of weights of 0. */
float shift_for(float peak)
{
    return peak == -INFINITY ? 0.0f : peak;
}

void shrink(long_sum *total, float factor)
{
    total->sum *= factor;
    total->excess *= factor;
}

/* Turns the products of a tile into its weights, and shrinks what the earlier tiles have given. */
void weigh_keys(const ocl_attention *job, local staging *stage, head_mask mask, int2 corner,
                float scores[OCL_ATTENTION_QUERIES][OCL_ATTENTION_KEYS], running_row *rows)
{
    const int line = line_of_item();
    const int lane = lane_of_item();

#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
        const int query = min(corner.x + line + i * SIDE, job->queries - 1);
        float highest = -INFINITY;
#pragma unroll
        for (int j = 0; j < OCL_ATTENTION_KEYS; j++) {
            scores[i][j] = score_of(job, mask, query, corner.y + lane + j * SIDE, scores[i][j]);
            highest = fmax(highest, scores[i][j]);
        }
        stage->shares[line + i * SIDE][lane] = highest;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
        float peak = rows[i].peak;
        for (int other = 0; other < SIDE; other++) {
            peak = fmax(peak, stage->shares[line + i * SIDE][other]);
        }

        const float shrinkage = exp(rows[i].peak - shift_for(peak));
        rows[i].peak = peak;
        shrink(&rows[i].total, shrinkage);
#pragma unroll
        for (int j = 0; j < OCL_ATTENTION_COLUMNS; j++) {
            shrink(&rows[i].sums[j], shrinkage);
        }

        const int2 weighed = weighed_keys(job, min(corner.x + line + i * SIDE, job->queries - 1));
#pragma unroll
        for (int j = 0; j < OCL_ATTENTION_KEYS; j++) {
            const float weight = exp(scores[i][j] - shift_for(peak));
            const bool is_seen = lies_within(weighed, corner.y + lane + j * SIDE);
            add_to(&rows[i].total, weight);
            stage->weights[line + i * SIDE][lane + j * SIDE] = is_seen ? weight : UNSEEN;
        }
    }
}

void sum_values(const ocl_attention *job, local staging *stage, global const float *values,
                int first_key, int first_column, running_row *rows)
{
    const int line = line_of_item();
    const int lane = lane_of_item();

    float sums[OCL_ATTENTION_QUERIES][OCL_ATTENTION_COLUMNS] = {{0.0f}};
    for (int depth = 0; depth < TILE_KEYS; depth += SIDE) {
        const int row = min(first_key + depth + line, job->keys - 1) * job->value.row_stride;
        for (int j = lane; j < TILE_COLUMNS; j += SIDE) {
            stage->values[line][j] = values[row + min(first_column + j, job->value_size - 1)];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int step = 0; step < SIDE; step++) {
#pragma unroll
            for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
                const float weight = stage->weights[line + i * SIDE][depth + step];
                if (weight != UNSEEN) {
#pragma unroll
                    for (int j = 0; j < OCL_ATTENTION_COLUMNS; j++) {
                        sums[i][j] += weight * stage->values[step][lane + j * SIDE];
                    }
                }
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
#pragma unroll
        for (int j = 0; j < OCL_ATTENTION_COLUMNS; j++) {
            add_to(&rows[i].sums[j], sums[i][j]);
        }
    }
}

void store_rows(const ocl_attention *job, local staging *stage, const running_row *rows,
                int first_query, int first_column, global float *output)
{
    const int line = line_of_item();
    const int lane = lane_of_item();

#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
        stage->shares[line + i * SIDE][lane] = rows[i].total.sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
        float total = 0.0f;
        for (int other = 0; other < SIDE; other++) {
            total += stage->shares[line + i * SIDE][other];
        }

        const bool gives_zeros = job->keys == 0 || (job->zeroes_blind && total == 0.0f) ||
                                 (job->zeroes_nan && !(total > 0.0f));
        const int query = first_query + line + i * SIDE;
#pragma unroll
        for (int j = 0; j < OCL_ATTENTION_COLUMNS; j++) {
            const int column = first_column + lane + j * SIDE;
            if (query < job->queries && column < job->value_size) {
                output[query * job->output.row_stride + column] =
                    gives_zeros ? 0.0f : rows[i].sums[j].sum / total;
            }
        }
    }
}

KERNEL attend(global const float *queries, ulong queries_at, global const float *keys,
              ulong keys_at, global const float *values, ulong values_at, global const float *terms,
              ulong terms_at, global const uchar *truths, ulong truths_at,
              global const float *sinks, ulong sinks_at, global float *output, ulong output_at,
              ocl_attention job)
{
    local staging stage;

    int batch = get_group_id(0);
    const int first_column = take(&batch, pieces(job.value_size, TILE_COLUMNS)) * TILE_COLUMNS;
    const int first_query = take(&batch, pieces(job.queries, TILE_QUERIES)) * TILE_QUERIES;
    const int head = take(&batch, job.heads);

    queries += queries_at + head_start(job.query, batch, head);
    keys += keys_at + head_start(job.key, batch, head);
    values += values_at + head_start(job.value, batch, head);
    output += output_at + head_start(job.output, batch, head);
    const int mask_start = head_start(job.mask, batch, head);
    const head_mask mask = {terms + terms_at + mask_start, truths + truths_at + mask_start};

    /* A sink is one more key, whose value is zero. The first item of each line counts it. */
    const float sink = job.has_sinks ? sinks[sinks_at + head] : -INFINITY;
    running_row rows[OCL_ATTENTION_QUERIES];
#pragma unroll
    for (int i = 0; i < OCL_ATTENTION_QUERIES; i++) {
        const running_row start = {sink, {sink > -INFINITY && lane_of_item() == 0, 0.0f}, {{0.0f}}};
        rows[i] = start;
    }

    const int end = weighed_keys(&job, min(first_query + TILE_QUERIES, job.queries) - 1).y;
    for (int key = weighed_keys(&job, first_query).x; key < end; key += TILE_KEYS) {
        float scores[OCL_ATTENTION_QUERIES][OCL_ATTENTION_KEYS] = {{0.0f}};
        multiply_keys(&job, &stage, queries, keys, (int2)(first_query, key), scores);
        weigh_keys(&job, &stage, mask, (int2)(first_query, key), scores, rows);
        sum_values(&job, &stage, values, key, first_column, rows);
    }
    store_rows(&job, &stage, rows, first_query, first_column, output);
}
