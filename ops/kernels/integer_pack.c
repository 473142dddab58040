/* Packs and unpacks the weights of a convolution of bytes. */
#include "ops/kernels/frozen.h"
#include "ops/kernels/integer_gemm.h"

#include <string.h>

enum {
    WORDS_PER_TASK = 1 << 12
};

static rn_weights sizes_of(const rn_conv_shape *shape)
{
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    if (rn_conv_is_depthwise(shape)) {
        return (rn_weights){
            .k = rn_size_pieces(taps, 2), .n = shape->out_channels, .groups = 1, .depthwise = true};
    }

    size_t words = rn_size_pieces(shape->in_channels / shape->groups, RN_WORD_BYTES);
    return (rn_weights){
        .k = rn_size_mul(taps, words),
        .n = shape->out_channels / shape->groups,
        .groups = shape->groups,
    };
}

/* The parts of the packed block, in bytes. There are two arrays with a number for each column. */
typedef struct {
    size_t panel_count;
    size_t header;
    size_t panels;
    size_t column_array;
    size_t risks;
} packed_layout;

static packed_layout lay_out(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    rn_weights sizes = sizes_of(shape);
    size_t width = kernels->pack->panel_width;
    size_t panel_count = rn_size_mul(rn_size_pieces(sizes.n, width), sizes.groups);
    size_t row_size = rn_size_mul(panel_count, width * RN_WORD_BYTES);

    return (packed_layout){
        .panel_count = panel_count,
        .header = rn_size_round_up(sizeof(rn_integer_conv), RN_ALIGNMENT),
        .panels = rn_size_mul(row_size, sizes.k),
        .column_array = row_size,
        .risks = rn_size_mul(panel_count, sizes.k),
    };
}

size_t rn_integer_conv_packed_size(const rn_kernels *kernels, const rn_conv_shape *shape)
{
    packed_layout layout = lay_out(kernels, shape);
    size_t arrays = rn_size_add(rn_size_mul(layout.column_array, 2), layout.risks);
    size_t size = rn_size_add(rn_size_add(layout.header, layout.panels), arrays);
    return rn_size_round_up(size, RN_ALIGNMENT);
}

typedef struct {
    const rn_integer_conv *conv;
    const rn_byte_weights *source;
    uint8_t flip; /* takes 128 off an unsigned byte, and so makes a signed one */
} pack_job;

static pack_job start_job(const rn_integer_conv *conv, const rn_byte_weights *weights)
{
    return (pack_job){conv, weights, weights->is_signed ? 0 : -INT8_MIN};
}

/* One panel, and the output channels that it has. */
typedef struct {
    size_t index;
    size_t first_output;
    size_t output_count;
    size_t width;
    uint8_t *bytes;
} panel_place;

static int32_t zero_point_of(const pack_job *job, size_t output)
{
    const rn_byte_weights *source = job->source;
    uint8_t byte =
        source->zero_points != NULL ? source->zero_points[output * source->zero_point_step] : 0;
    return (int8_t)(byte ^ job->flip);
}

static uint8_t *depthwise_weight(const panel_place *panel, size_t column, size_t tap, size_t taps)
{
    size_t slot = rn_depthwise_slot(tap, taps);
    return panel->bytes + (slot / 2 * panel->width + column) * RN_WORD_BYTES +
           slot % 2 * sizeof(int16_t);
}

static size_t taps_of(const rn_integer_conv *conv)
{
    return rn_box_volume(conv->shape.taps.kernel, conv->shape.taps.rank);
}

static void pack_depthwise(const pack_job *job, const panel_place *panel)
{
    const rn_byte_weights *source = job->source;
    size_t taps = taps_of(job->conv);

    for (size_t column = 0; column < panel->output_count; column++) {
        size_t output = panel->first_output + column;
        uint32_t sum = 0;

        for (size_t tap = 0; tap < taps; tap++) {
            uint8_t byte =
                source->data[output * source->output_stride + tap * source->input_stride];
            int16_t weight = (int16_t)((int8_t)(byte ^ job->flip) - zero_point_of(job, output));
            memcpy(depthwise_weight(panel, column, tap, taps), &weight, sizeof weight);
            sum += (uint32_t)weight;
        }
        job->conv->column_sums[output] = (int32_t)sum;
    }
}

/* Where the bytes of one row of words lie in the source. */
typedef struct {
    const uint8_t *first;
    size_t byte_count; /* of each word; the rest stay zero */
    size_t byte_stride;
    size_t column_stride;
} word_row;

/* With a constant `column_stride` of 1 or `byte_stride` of 1, whole vectors or words are moved. */
static inline void copy_whole_words(const uint8_t *restrict first, size_t byte_stride,
                                    size_t column_stride, size_t columns, uint8_t flip,
                                    uint8_t *restrict target)
{
    for (size_t column = 0; column < columns; column++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < RN_WORD_BYTES; i++) {
            target[column * RN_WORD_BYTES + i] =
                first[column * column_stride + i * byte_stride] ^ flip;
        }
    }
}

static void copy_row(word_row row, size_t columns, uint8_t flip, uint8_t *target)
{
    if (row.byte_count < RN_WORD_BYTES) {
        for (size_t column = 0; column < columns; column++) {
            for (size_t i = 0; i < row.byte_count; i++) {
                target[column * RN_WORD_BYTES + i] =
                    row.first[column * row.column_stride + i * row.byte_stride] ^ flip;
            }
        }
    } else if (row.column_stride == 1) {
        /* A panel takes less than a cache line of each row, a stride that no prefetcher follows. */
        for (size_t i = 0; i < RN_WORD_BYTES; i++) {
            __builtin_prefetch(row.first + i * row.byte_stride + RN_ALIGNMENT, 0, 2);
        }
        copy_whole_words(row.first, row.byte_stride, 1, columns, flip, target);
    } else if (row.byte_stride == 1) {
        copy_whole_words(row.first, 1, row.column_stride, columns, flip, target);
    } else {
        copy_whole_words(row.first, row.byte_stride, row.column_stride, columns, flip, target);
    }
}

static void copy_words(const pack_job *job, panel_place panel)
{
    const rn_conv_shape *shape = &job->conv->shape;
    const rn_byte_weights source = *job->source;
    size_t taps = taps_of(job->conv);
    size_t channels = shape->in_channels / shape->groups;
    size_t tap_words = job->conv->weights.k / taps;

    for (size_t channel = 0; channel < channels; channel += RN_WORD_BYTES) {
        for (size_t tap = 0; tap < taps; tap++) {
            word_row row = {
                .first = source.data + panel.first_output * source.output_stride +
                         (channel * taps + tap) * source.input_stride,
                .byte_count = RN_MIN(channels - channel, RN_WORD_BYTES),
                .byte_stride = taps * source.input_stride,
                .column_stride = source.output_stride,
            };
            size_t word = tap * tap_words + channel / RN_WORD_BYTES;
            copy_row(row, panel.output_count, job->flip,
                     panel.bytes + word * panel.width * RN_WORD_BYTES);
        }
    }
}

static void pack_dense(const pack_job *job, const panel_place *panel)
{
    const rn_integer_conv *conv = job->conv;
    size_t k = conv->weights.k;
    int32_t *sums = conv->column_sums + panel->index * panel->width;
    int32_t *negated = conv->negated_zero_points + panel->index * panel->width;

    copy_words(job, *panel);
    conv->kernels->integer_gemm->survey((const float *)panel->bytes, k, sums,
                                        conv->risks + panel->index * k);

    for (size_t column = 0; column < panel->output_count; column++) {
        negated[column] = -zero_point_of(job, panel->first_output + column);
        sums[column] =
            (int32_t)((uint32_t)sums[column] + (uint32_t)negated[column] * k * RN_WORD_BYTES);
    }
}

static panel_place place_of(const rn_integer_conv *conv, size_t index)
{
    const rn_weights *weights = &conv->weights;
    size_t width = conv->kernels->pack->panel_width;
    size_t group_panels = rn_size_pieces(weights->n, width);
    size_t column = index % group_panels * width;

    return (panel_place){
        .index = index,
        .first_output = index / group_panels * weights->n + column,
        .output_count = RN_MIN(weights->n - column, width),
        .width = width,
        .bytes = (uint8_t *)(weights->panels + index * weights->k * width),
    };
}

static void pack_panels(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const pack_job *job = context;
    const rn_weights *weights = &job->conv->weights;

    for (size_t index = begin; index < end; index++) {
        panel_place panel = place_of(job->conv, index);
        memset(panel.bytes, 0, weights->k * panel.width * RN_WORD_BYTES);
        if (weights->depthwise) {
            pack_depthwise(job, &panel);
        } else {
            pack_dense(job, &panel);
        }
    }
}

static bool is_all_zeros(const void *array, size_t size)
{
    const uint8_t *bytes = array;
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

const rn_integer_conv *rn_integer_conv_pack(const rn_kernels *kernels, rn_workers *workers,
                                            const rn_conv_shape *shape,
                                            const rn_byte_weights *weights, void *memory)
{
    packed_layout layout = lay_out(kernels, shape);
    char *panels = (char *)memory + layout.header;
    char *arrays = memset(panels + layout.panels, 0, 2 * layout.column_array + layout.risks);

    rn_integer_conv *conv = memory;
    *conv = (rn_integer_conv){
        .kernels = kernels,
        .shape = *shape,
        .weights = sizes_of(shape),
        .negated_zero_points = (int32_t *)arrays,
        .column_sums = (int32_t *)(arrays + layout.column_array),
        .risks = (uint8_t *)arrays + 2 * layout.column_array,
    };
    conv->weights.panels = (const float *)panels;

    pack_job job = start_job(conv, weights);
    size_t grain = WORDS_PER_TASK / RN_MAX(conv->weights.k * kernels->pack->panel_width, 1);
    rn_workers_for(workers, layout.panel_count, grain, pack_panels, &job);

    for (size_t i = 0; i < layout.risks; i++) {
        conv->risk_count += conv->risks[i];
    }
    if (is_all_zeros(conv->negated_zero_points, layout.column_array)) {
        conv->negated_zero_points = NULL;
    }
    return conv;
}

typedef struct {
    pack_job packing;
    uint8_t *target;
} unpack_job;

static void unpack_depthwise(const unpack_job *job, panel_place panel)
{
    const rn_byte_weights *layout = job->packing.source;
    size_t taps = taps_of(job->packing.conv);

    for (size_t column = 0; column < panel.output_count; column++) {
        size_t output = panel.first_output + column;

        for (size_t tap = 0; tap < taps; tap++) {
            int16_t weight = 0;
            memcpy(&weight, depthwise_weight(&panel, column, tap, taps), sizeof weight);
            job->target[output * layout->output_stride + tap * layout->input_stride] =
                (uint8_t)(weight + zero_point_of(&job->packing, output)) ^ job->packing.flip;
        }
    }
}

static void unpack_dense(const unpack_job *job, panel_place panel)
{
    const rn_conv_shape *shape = &job->packing.conv->shape;
    const rn_byte_weights layout = *job->packing.source;
    uint8_t flip = job->packing.flip;
    size_t taps = taps_of(job->packing.conv);
    size_t channels = shape->in_channels / shape->groups;
    size_t tap_words = job->packing.conv->weights.k / taps;

    for (size_t channel = 0; channel < channels; channel++) {
        for (size_t tap = 0; tap < taps; tap++) {
            size_t word = tap * tap_words + channel / RN_WORD_BYTES;
            const uint8_t *packed =
                panel.bytes + word * panel.width * RN_WORD_BYTES + channel % RN_WORD_BYTES;
            uint8_t *plain = job->target + panel.first_output * layout.output_stride +
                             (channel * taps + tap) * layout.input_stride;

            for (size_t column = 0; column < panel.output_count; column++) {
                plain[column * layout.output_stride] = packed[column * RN_WORD_BYTES] ^ flip;
            }
        }
    }
}

static void unpack_panel(void *context, size_t index, int thread)
{
    (void)thread;
    const unpack_job *job = context;
    const rn_integer_conv *conv = job->packing.conv;

    if (conv->weights.depthwise) {
        unpack_depthwise(job, place_of(conv, index));
    } else {
        unpack_dense(job, place_of(conv, index));
    }
}

void rn_integer_conv_unpack(const rn_integer_conv *conv, rn_workers *workers,
                            const rn_byte_weights *weights, void *target)
{
    unpack_job job = {start_job(conv, weights), target};
    rn_workers_run(workers, lay_out(conv->kernels, &conv->shape).panel_count, unpack_panel, &job);
}

static void list_integer_conv(rn_members *members, const void *object)
{
    const rn_integer_conv *conv = object;
    RN_LIST_POINTER(members, conv, kernels, &rn_kernels_type, 1);
    RN_LIST_MEMBER(members, conv, shape, &rn_conv_shape_type);
    RN_LIST_MEMBER(members, conv, weights, &rn_weights_type);
    RN_LIST_PACKED(members, conv, negated_zero_points);
    RN_LIST_PACKED(members, conv, column_sums);
    RN_LIST_PACKED(members, conv, risks);
    RN_LIST_NUMBER(members, conv, risk_count);
}

const rn_type rn_integer_conv_type = RN_STRUCT_TYPE(rn_integer_conv, list_integer_conv);
