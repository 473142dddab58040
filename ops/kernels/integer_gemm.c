/* Runs a convolution of bytes as one of words. */
#include "ops/kernels/integer_gemm.h"

#include "ops/kernels/conv_pass.h"

#include <string.h>

enum {
    BYTES_PER_TASK = 1 << 15
};

/* The shape with words for input channels. A group has whole words, and a depthwise one panels. */
static rn_conv_shape in_words(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    rn_conv_shape words = *shape;

    if (rn_conv_is_depthwise(shape)) {
        /* It keeps more than one group, so that its taps are not merged. */
        size_t bytes = rn_size_round_up(shape->in_channels, kernels->pack->panel_width);
        words.in_channels = rn_size_pieces(bytes, RN_WORD_BYTES);
    } else {
        words.in_channels =
            rn_size_pieces(shape->in_channels / shape->groups, RN_WORD_BYTES) * shape->groups;
    }
    return words;
}

/* Offsets in the scratch, which starts with what the convolution needs. */
typedef struct {
    size_t padding;
    size_t input_words;
    size_t size;
} scratch_layout;

static scratch_layout lay_out(const rn_conv_shape *words, const rn_window_problem *window,
                              int threads)
{
    int rank = words->taps.rank;
    size_t inputs = rn_size_mul(window->batch, rn_box_volume(window->input_size, rank));
    size_t outputs = rn_size_mul(window->batch, rn_box_volume(window->output_size, rank));

    scratch_layout layout = {.padding = rn_conv_scratch_size(words, outputs, threads)};
    layout.input_words = rn_size_add(layout.padding, rn_conv_padding_size(words));
    layout.size =
        rn_size_add(layout.input_words, rn_size_mul(inputs, words->in_channels * RN_WORD_BYTES));
    return layout;
}

size_t rn_integer_conv_scratch_size(const rn_kernels *kernels, const rn_conv_shape *shape,
                                    const rn_window_problem *window, int threads)
{
    rn_conv_shape words = in_words(kernels, shape);
    return lay_out(&words, window, threads).size;
}

/* Runs of bytes, each of which is made unsigned and filled up to whole words. */
typedef struct {
    const uint8_t *source;
    uint8_t *target;
    size_t length;
    size_t padded_length;
    uint8_t flip;
    uint8_t filler;
} word_filling;

static void flip_bytes(uint8_t *restrict target, const uint8_t *restrict source, size_t count,
                       uint8_t flip)
{
    for (size_t i = 0; i < count; i++) {
        target[i] = source[i] ^ flip;
    }
}

/* Runs of one word, such as a picture's pixels. It reads a whole word from the start of each. */
static void fill_single_words(const word_filling *job, const uint8_t *restrict source,
                              uint8_t *restrict target, size_t count)
{
    uint8_t masks[RN_WORD_BYTES];
    uint8_t flips[RN_WORD_BYTES];
    for (size_t i = 0; i < RN_WORD_BYTES; i++) {
        masks[i] = i < job->length ? UINT8_MAX : 0;
        flips[i] = i < job->length ? job->flip : job->filler;
    }

    uint32_t mask = 0;
    uint32_t flip = 0;
    memcpy(&mask, masks, sizeof mask);
    memcpy(&flip, flips, sizeof flip);

    for (size_t run = 0; run < count; run++) {
        uint32_t word = 0;
        memcpy(&word, source + run * job->length, sizeof word);
        word = (word & mask) ^ flip;
        memcpy(target + run * sizeof word, &word, sizeof word);
    }
}

static void fill_words(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const word_filling job = *(const word_filling *)context;
    const uint8_t *source = job.source + begin * job.length;
    uint8_t *target = job.target + begin * job.padded_length;

    if (job.length == job.padded_length) {
        flip_bytes(target, source, (end - begin) * job.length, job.flip);
        return;
    }

    size_t run = 0;
    if (job.padded_length == RN_WORD_BYTES && end - begin > RN_WORD_BYTES) {
        run = end - begin - RN_WORD_BYTES;
        fill_single_words(&job, source, target, run);
    }

    memset(target + run * job.padded_length, job.filler, (end - begin - run) * job.padded_length);
    for (; run < end - begin; run++) {
        flip_bytes(target + run * job.padded_length, source + run * job.length, job.length,
                   job.flip);
    }
}

const uint8_t *rn_integer_padded_input(const rn_integer_operands *operands, rn_workers *workers,
                                       size_t padded_length, uint8_t *room)
{
    const rn_integer_problem *problem = operands->problem;
    const rn_conv_shape *shape = &operands->conv->shape;
    size_t groups = operands->conv->weights.groups;

    word_filling job = {
        .source = problem->input,
        .target = room,
        .length = shape->in_channels / groups,
        .padded_length = padded_length,
        .flip = operands->input_zero_point ^ problem->input_zero_point,
        .filler = operands->input_zero_point,
    };
    if (job.flip == 0 && job.length == job.padded_length &&
        (uintptr_t)job.source % RN_WORD_BYTES == 0) {
        return job.source;
    }

    size_t positions =
        problem->window.batch * rn_box_volume(problem->window.input_size, shape->taps.rank);
    rn_workers_for(workers, positions * groups, BYTES_PER_TASK / RN_MAX(job.length, 1), fill_words,
                   &job);
    return room;
}

void rn_integer_conv_run(const rn_integer_conv *conv, rn_workers *workers,
                         const rn_integer_epilogue *epilogue, const rn_integer_problem *problem,
                         void *scratch)
{
    rn_integer_operands operands = rn_integer_operands_of(conv, epilogue, problem);
    uint8_t zero_point = operands.input_zero_point;

    rn_conv_shape words = in_words(conv->kernels, &conv->shape);
    scratch_layout layout = lay_out(&words, &problem->window, rn_workers_count(workers));
    rn_conv_padding padding = {
        .segment = memset((char *)scratch + layout.padding, zero_point,
                          layout.input_words - layout.padding),
        .byte = zero_point,
    };

    rn_window_problem window = problem->window;
    size_t group_bytes = words.in_channels / conv->weights.groups * RN_WORD_BYTES;
    window.input = (const float *)rn_integer_padded_input(&operands, workers, group_bytes,
                                                          (uint8_t *)scratch + layout.input_words);
    window.output = NULL;

    rn_gemm gemm = {.kernels = conv->kernels, .workers = workers, .weights = conv->weights};
    rn_gemm_method method = {conv->kernels->integer_gemm->multiply, &operands};
    rn_conv_run_method(&gemm, &method, &words, &padding, &window, scratch);
}
