/* Runs texts in batches of about one length, and puts their vectors back in the caller's order. */
#include "loaders/base/try.h"
#include "pipeline/embed/embedder.h"
#include "pipeline/embed/pooling.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Enough rows for the products to reach their speed, and few enough to stay in the cache. */
    TOKENS_PER_BATCH = 512,

    /* A text joins a batch only if padding adds under one part in so many to it. */
    PADDING_DIVISOR = 8,
};

typedef struct {
    rn_encoding *tokens;
    size_t row; /* its place among the caller's texts */
} queued_text;

typedef struct {
    rn_embedder *embedder;
    queued_text *queue; /* the longest first */
    size_t count;
    rn_tensor *vectors; /* NULL until a batch shows their width */
} embedding_job;

static rn_status encode(rn_embedder *embedder, const char *text, rn_encoding **tokens)
{
    char *prompted = NULL;
    if (asprintf(&prompted, "%s%s", embedder->prompt, text) < 0) {
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = rn_text_front_encode(&embedder->front, prompted, NULL, tokens);
    free(prompted);
    return status;
}

static int longest_first(const void *first, const void *second)
{
    const queued_text *left = first;
    const queued_text *right = second;
    if (left->tokens->count != right->tokens->count) {
        return left->tokens->count > right->tokens->count ? -1 : 1;
    }
    return (left->row > right->row) - (left->row < right->row);
}

static rn_status fill_queue(embedding_job *job, const char *const *texts)
{
    for (size_t i = 0; i < job->count; i++) {
        rn_status status = encode(job->embedder, texts[i], &job->queue[i].tokens);
        if (status != RN_OK) {
            return STATUS_FAIL(status, "text %zu: %s", i + 1, rn_last_error());
        }
        job->queue[i].row = i;
        job->embedder->cut_count += job->queue[i].tokens->cut_count > 0;
    }

    qsort(job->queue, job->count, sizeof *job->queue, longest_first);
    return RN_OK;
}

/* How many of the texts from `first` on run together. Without a mask, padding would count. */
static size_t size_batch(const embedding_job *job, size_t first)
{
    const text_front *front = &job->embedder->front;
    const rn_encoding *longest = job->queue[first].tokens;
    size_t length = rn_text_front_length(front, &longest, 1);

    size_t most = front->fixed_rows > 0 ? front->fixed_rows : TOKENS_PER_BATCH / length;
    size_t padding = front->has_mask ? length / PADDING_DIVISOR : 0;
    size_t shortest = front->fixed_length > 0 ? 0 : length - padding;

    size_t size = 1;
    while (size < most && size < TOKENS_PER_BATCH && first + size < job->count &&
           job->queue[first + size].tokens->count >= shortest) {
        size++;
    }
    return size;
}

/* The output is [texts, width], or [texts, tokens, width] with a token for each of the input's. */
static rn_status check_output(const embedding_job *job, const rn_tensor *output, size_t texts,
                              size_t length)
{
    int rank = rn_tensor_rank(output);
    const int64_t *shape = rn_tensor_shape(output);

    bool is_fit = (rank == 2 || (rank == 3 && (size_t)shape[1] == length)) &&
                  (size_t)shape[0] >= texts &&
                  (!job->vectors || rn_tensor_shape(job->vectors)[1] == shape[rank - 1]);
    const rn_port *port = rn_model_output(job->embedder->front.model, job->embedder->output);
    return is_fit
               ? RN_OK
               : STATUS_REFUSE("output \"%s\" of shape %s is not a vector for each text or token",
                               rn_port_name(port), rn_port_shape_text(port));
}

static rn_status store_vectors(embedding_job *job, const rn_tensor *output, size_t first,
                               size_t size)
{
    int rank = rn_tensor_rank(output);
    size_t width = (size_t)rn_tensor_shape(output)[rank - 1];
    size_t length = rank == 3 ? (size_t)rn_tensor_shape(output)[1] : 1;
    if (!job->vectors) {
        const int64_t shape[] = {(int64_t)job->count, (int64_t)width};
        STATUS_TRY(rn_tensor_create(RN_F32, shape, 2, &job->vectors));
    }

    for (size_t i = 0; width > 0 && i < size; i++) {
        const queued_text *text = &job->queue[first + i];
        token_vectors tokens = {
            .values = (const float *)rn_tensor_data(output) + i * length * width,
            .width = width,
            .first = rank == 3 ? job->embedder->unpooled_tokens : 0,
            .end = rank == 3 ? text->tokens->count : 1,
        };
        float *vector = (float *)rn_tensor_mutable_data(job->vectors) + text->row * width;
        rn_pool(job->embedder->section->pooling, tokens, vector);
    }
    return RN_OK;
}

static rn_status run_batch(embedding_job *job, size_t first, size_t size)
{
    rn_embedder *embedder = job->embedder;
    const rn_encoding *texts[TOKENS_PER_BATCH];
    for (size_t i = 0; i < size; i++) {
        texts[i] = job->queue[first + i].tokens;
    }

    rn_session_reset_state(embedder->session);
    STATUS_TRY(
        rn_text_front_bind(&embedder->front, texts, size, embedder->session, embedder->inputs));
    STATUS_TRY(rn_session_run(embedder->session));

    const rn_tensor *output = rn_session_output_at(embedder->session, embedder->output);
    STATUS_TRY(
        check_output(job, output, size, rn_text_front_length(&embedder->front, texts, size)));

    rn_tensor *floats = NULL;
    STATUS_TRY(rn_tensor_convert(output, RN_F32, &floats));
    rn_status status = store_vectors(job, floats, first, size);
    rn_tensor_free(floats);
    return status;
}

static rn_status finish_vectors(embedding_job *job)
{
    const rn_embedder *embedder = job->embedder;
    for (size_t i = 0; i < embedder->layer_count; i++) {
        STATUS_TRY(rn_dense_apply(&embedder->layers[i], embedder->scope, &job->vectors));
    }

    size_t width = (size_t)rn_tensor_shape(job->vectors)[1];
    for (size_t row = 0; embedder->section->normalizes && width > 0 && row < job->count; row++) {
        rn_normalize((float *)rn_tensor_mutable_data(job->vectors) + row * width, width);
    }
    return RN_OK;
}

static rn_status run_job(embedding_job *job, const char *const *texts)
{
    STATUS_TRY(fill_queue(job, texts));

    for (size_t first = 0; first < job->count;) {
        size_t size = size_batch(job, first);
        STATUS_TRY(run_batch(job, first, size));
        first += size;
    }
    return finish_vectors(job);
}

/* Only a run shows how wide the vectors are. */
static rn_status make_no_vectors(rn_embedder *embedder, rn_tensor **vectors)
{
    rn_tensor *sample = NULL;
    STATUS_TRY(rn_embedder_run(embedder, (const char *const[]){""}, 1, &sample));

    const int64_t shape[] = {0, rn_tensor_shape(sample)[1]};
    rn_tensor_free(sample);
    return rn_tensor_create(RN_F32, shape, 2, vectors);
}

rn_status rn_embedder_run(rn_embedder *embedder, const char *const *texts, size_t count,
                          rn_tensor **vectors)
{
    *vectors = NULL;
    embedder->cut_count = 0;
    if (count == 0) {
        return make_no_vectors(embedder, vectors);
    }

    embedding_job job = {embedder, calloc(count, sizeof *job.queue), count, NULL};
    if (!job.queue) {
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = run_job(&job, texts);
    for (size_t i = 0; i < count; i++) {
        rn_encoding_free(job.queue[i].tokens);
    }
    free(job.queue);

    if (status != RN_OK) {
        rn_tensor_free(job.vectors);
        return status;
    }
    *vectors = job.vectors;
    return RN_OK;
}
