/* A typical call of every kernel. Arrays fit in the first cache, so that arithmetic is timed. */
#include "tests/ops/kernels/timings.h"

#include "ops/kernels/attention.h"
#include "ops/kernels/conv.h"
#include "ops/kernels/elementwise.h"
#include "ops/kernels/fold.h"
#include "ops/kernels/gates.h"
#include "ops/kernels/linear_attention.h"
#include "ops/kernels/matrix_vector.h"
#include "ops/kernels/norm.h"
#include "ops/kernels/planes.h"
#include "ops/kernels/pooling.h"
#include "ops/kernels/transpose.h"
#include "ops/kernels/winograd.h"
#include "tests/ops/kernels/stopwatch.h"

#include <math.h>

enum {
    ROWS = 32,
    COLUMNS = 64,
    COUNT = ROWS * COLUMNS,
};

/* Positive, so that every function is defined on them. */
static const float *operand(void)
{
    float *values = test_guarded_floats(COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = fabsf(values[i]);
    }
    return values;
}

static void time_activations(const rn_kernels *kernels, const float *input, float *output)
{
    static const char *const names[] = {
        "identity",     "relu",       "clip", "leaky relu", "sigmoid",    "tanh",
        "hard sigmoid", "hard swish", "silu", "gelu, erf",  "gelu, tanh",
    };
    for (size_t kind = 0; kind < RN_COUNT_OF(names); kind++) {
        rn_activation activation = {(rn_activation_kind)kind, 0.25f, 0.5f};
        TIMED (kernels, names[kind], COUNT) {
            kernels->activation->apply(&activation, input, output, COUNT);
        }
    }

    TIMED (kernels, "exp", COUNT) {
        kernels->activation->exp(input, output, COUNT);
    }
    TIMED (kernels, "log", COUNT) {
        kernels->activation->log(input, output, COUNT);
    }
    TIMED (kernels, "erf", COUNT) {
        kernels->activation->erf(input, output, COUNT);
    }
}

static void time_unary(const rn_kernels *kernels, const float *input, float *output)
{
    static const char *const names[] = {
        "abs",        "neg",  "sign", "floor", "ceil", "round",    "reciprocal", "sqrt",
        "half power", "cube", "sin",  "cos",   "atan", "softsign", "softplus",   "mish",
    };
    for (size_t kind = 0; kind < RN_COUNT_OF(names); kind++) {
        TIMED (kernels, names[kind], COUNT) {
            kernels->elementwise->unary[kind](input, output, COUNT);
        }
    }

    TIMED (kernels, "elu", COUNT) {
        kernels->elementwise->elu(&(rn_elu_curve){1, 1, 1}, input, output, COUNT);
    }
}

static void time_pairs(const rn_kernels *kernels, const float *input, float *output)
{
    static const char *const binary[] = {"add", "sub", "mul", "div", "min", "max", "prelu"};
    static const char *const comparisons[] = {"equal", "less", "less or equal"};
    rn_elements left = {input, 1};
    rn_elements right = {operand(), 1};
    uint8_t *answers = test_guarded(COUNT);

    for (size_t kind = 0; kind < RN_COUNT_OF(binary); kind++) {
        TIMED (kernels, binary[kind], COUNT) {
            kernels->elementwise->binary[kind](left, right, output, COUNT);
        }
    }
    for (size_t kind = 0; kind < RN_COUNT_OF(comparisons); kind++) {
        TIMED (kernels, comparisons[kind], COUNT) {
            kernels->elementwise->compare[kind](left, right, answers, COUNT);
        }
    }
    TIMED (kernels, "select", COUNT) {
        kernels->elementwise->select(answers, left, right, output, COUNT);
    }
    TIMED (kernels, "blend", COUNT) {
        kernels->elementwise->blend(left.data, (double[]){0.25, 0.75}, 2, output, COUNT / 2);
    }
}

static void time_matrix_vector(const rn_kernels *kernels, const float *input)
{
    float output[COLUMNS];

    TIMED (kernels, "matrix times vector", COUNT) {
        rn_matrix_vector product = {input, COLUMNS, input, COLUMNS, output};
        kernels->matrix_vector->along_rows(&product, 0, ROWS);
    }
    TIMED (kernels, "vector times matrix", COUNT) {
        rn_matrix_vector product = {input, COLUMNS, input, ROWS, output};
        kernels->matrix_vector->down_columns(&product, 0, COLUMNS);
    }

    const uint64_t *integers = test_guarded(COUNT * sizeof *integers);
    uint64_t sums[COLUMNS];
    TIMED (kernels, "vector times matrix, 32-bit integers", COUNT) {
        kernels->matrix_vector->down_words(
            &(rn_word_product){integers, COLUMNS, integers, ROWS, sums});
    }
}

static void time_linear_attention(const rn_kernels *kernels, const float *input, float *output)
{
    size_t columns = RN_STRIP_VECTORS * kernels->lanes;
    rn_linear_step step = {
        .rows = ROWS,
        .columns = columns,
        .before = {test_guarded_floats(COUNT), columns},
        .after = {test_guarded_floats(COUNT), columns},
        .key = input,
        .value = input,
        .decays = input,
        .corrects = true,
        .share = 1,
        .query = input,
        .scale = 1,
    };
    step.output = output;

    TIMED (kernels, "linear attention, a token", ROWS * columns) {
        kernels->linear_attention->update(&step);
    }
    TIMED (kernels, "linear attention, a further query", ROWS * columns) {
        kernels->linear_attention->read(&step);
    }
}

static void time_folds(const rn_kernels *kernels, const float *input)
{
    double results[COLUMNS];
    rn_sequences rows = {input, ROWS, COLUMNS, COLUMNS, 1};
    rn_sequences columns = {input, COLUMNS, 1, ROWS, COLUMNS};

    TIMED (kernels, "fold, sums of rows", COUNT) {
        kernels->fold->fold(RN_FOLD_SUM, &rows, results);
    }
    TIMED (kernels, "fold, maxima of columns", COUNT) {
        kernels->fold->fold(RN_FOLD_MAX, &columns, results);
    }
    TIMED (kernels, "find", COUNT) {
        kernels->fold->find(input, COUNT, -1.0f);
    }

    uint32_t places[COLUMNS];
    TIMED (kernels, "find, across columns", COUNT) {
        kernels->fold->find_across(&columns, input, false, places);
    }
}

static void time_norms(const rn_kernels *kernels, const float *input, float *output)
{
    const struct rn_norm_kernels *norm = kernels->norm;
    const float *other = operand();

    TIMED (kernels, "softmax of a row", COUNT) {
        norm->softmax_row(input, output, COUNT, false);
    }
    TIMED (kernels, "softmax of columns", COUNT) {
        norm->softmax_columns(input, output, ROWS, COLUMNS, COLUMNS, false);
    }
    TIMED (kernels, "moments", COUNT) {
        norm->moments(input, COUNT, 1, &(rn_moments){0});
    }
    TIMED (kernels, "moments, short rows", COUNT) {
        rn_moments moments[RN_MOST_MEASURED_ROWS];
        norm->moments(input, COUNT / RN_COUNT_OF(moments), RN_COUNT_OF(moments), moments);
    }
    TIMED (kernels, "mean square", COUNT) {
        norm->mean_square(input, COUNT);
    }
    TIMED (kernels, "affine", COUNT) {
        norm->affine((rn_affine){1, 2, 3}, input, output, COUNT);
    }
    TIMED (kernels, "affine, each element", COUNT) {
        norm->affine_each(other, other, other, input, output, COUNT);
    }
    TIMED (kernels, "normalize", COUNT) {
        norm->normalize(1, 2, other, other, input, output, COUNT);
    }
}

static void time_gates(const rn_kernels *kernels, const float *input)
{
    static const char *const names[] = {"gates, RNN", "gates, LSTM", "gates, GRU",
                                        "gates, GRU's reset", "gates, GRU's update"};
    size_t size = COUNT / 4;
    rn_gates gates = {size, input, input, test_guarded_floats(size), test_guarded_floats(size)};

    for (size_t kind = 0; kind < RN_COUNT_OF(names); kind++) {
        TIMED (kernels, names[kind], size) {
            kernels->gates->apply[kind](&gates);
        }
    }
}

static void time_gate_steps(const rn_kernels *kernels, const float *input, float *output)
{
    size_t size = COLUMNS;
    size_t columns = 3 * size;
    rn_matrix matrix = {test_guarded_floats(size * columns), size, columns, .row_stride = columns,
                        .column_stride = 1};
    float *from_state = test_guarded_floats(columns);

    rn_gate_steps steps = {
        .count = ROWS,
        .apply = kernels->gates->apply[RN_GATES_GRU],
        .gates = {size, input, from_state, test_guarded_floats(size), test_guarded_floats(size)},
        .weights = rn_pack(kernels, NULL, &matrix, test_guarded(rn_pack_size(kernels, &matrix))),
        .from_state = from_state,
        .output_stride = COLUMNS,
    };
    steps.output = output;
    TIMED (kernels, "GRU, 32 steps of 64 units", 2 * size * columns * ROWS) {
        kernels->gates->take_steps(&steps);
    }
}

static void time_product(const rn_kernels *kernels, const char *name, size_t m, size_t k, size_t n)
{
    rn_matrix matrix = {test_guarded_floats(k * n), k, n, .row_stride = n, .column_stride = 1};
    void *packed = test_guarded(rn_pack_size(kernels, &matrix));
    rn_gemm gemm = {.kernels = kernels, .weights = rn_pack(kernels, NULL, &matrix, packed)};
    rn_gemm_problem problem = {m, test_guarded_floats(m * k), k, test_guarded_floats(m * n),
                               .output_stride = n};

    TIMED (kernels, name, 2 * m * k * n) {
        rn_gemm_run(&gemm, &problem, 1);
    }
}

static void time_movement(const rn_kernels *kernels, const float *input, float *output)
{
    rn_matrix by_rows = {input, ROWS, COLUMNS, .row_stride = COLUMNS, .column_stride = 1};
    rn_matrix by_columns = {input, ROWS, COLUMNS, .row_stride = 1, .column_stride = ROWS};

    TIMED (kernels, "pack rows", COUNT) {
        rn_pack(kernels, NULL, &by_rows, output);
    }
    TIMED (kernels, "pack columns", COUNT) {
        rn_pack(kernels, NULL, &by_columns, output);
    }
    TIMED (kernels, "transpose", COUNT) {
        kernels->transpose->transpose(output, COLUMNS, input, ROWS, ROWS, COLUMNS);
    }
    TIMED (kernels, "zip", COUNT) {
        kernels->transpose->zip(output, input, input + COUNT / 2, COUNT / 2);
    }
}

enum {
    SIDE = 14,
    POSITIONS = SIDE * SIDE,
    CHANNELS = 64,
    TAPS = 9,
};

static const rn_taps three_by_three = {2, {3, 3}, {1, 1}, {1, 1}};

static rn_window_problem padded_image(void)
{
    return (rn_window_problem){
        .batch = 1,
        .input = test_guarded_floats(POSITIONS * CHANNELS),
        .output = test_guarded_floats(POSITIONS * CHANNELS),
        .input_size = {SIDE, SIDE},
        .output_size = {SIDE, SIDE},
        .pads = {1, 1},
    };
}

static void time_conv(const rn_kernels *kernels, const char *name, rn_taps taps, size_t groups,
                      size_t outputs)
{
    rn_conv_shape shape = {taps, groups, CHANNELS, outputs, false};
    size_t weights = TAPS * CHANNELS * outputs / groups;
    void *packed = test_guarded(rn_conv_packed_size(kernels, &shape));
    void *scratch = test_guarded(rn_conv_scratch_size(&shape, POSITIONS, 1));
    const rn_packed_conv *conv =
        rn_conv_pack(kernels, NULL, &shape, test_guarded_floats(weights), packed);
    rn_window_problem problem = padded_image();

    TIMED (kernels, name, 2 * weights * POSITIONS) {
        rn_conv_run(conv, NULL, &(rn_epilogue){0}, &problem, 1, scratch);
    }
}

static void time_winograd(const rn_kernels *kernels)
{
    rn_conv_shape shape = {three_by_three, 1, CHANNELS, CHANNELS, false};
    rn_winograd_form form = {{6, 6}};
    size_t weights = TAPS * CHANNELS * CHANNELS;
    void *packed = test_guarded(rn_winograd_packed_size(&shape, form));
    const rn_winograd *conv =
        rn_winograd_pack(kernels, NULL, &shape, form, test_guarded_floats(weights), packed);
    void *scratch = test_guarded(rn_winograd_scratch_size(conv, 1));
    rn_window_problem problem = padded_image();

    TIMED (kernels, "convolution 3x3, 14x14x64, Winograd", 2 * weights * POSITIONS) {
        rn_winograd_run(conv, NULL, &(rn_epilogue){0}, &problem, scratch);
    }
}

static void time_pooling(const rn_kernels *kernels)
{
    rn_pooling pooling = {RN_POOLING_MAX, three_by_three, CHANNELS};
    rn_window_problem problem = padded_image();

    TIMED (kernels, "max pooling 3x3, 14x14x64", TAPS * POSITIONS * CHANNELS) {
        rn_pooling_run(kernels, NULL, &pooling, &problem);
    }
}

static void time_planes(const rn_kernels *kernels, const char *name, rn_plane_filter filter)
{
    rn_window_problem problem = padded_image();
    void *scratch = test_guarded(rn_planes_scratch_size(1));
    filter.taps = three_by_three;
    filter.channels = CHANNELS;

    TIMED (kernels, name, TAPS * POSITIONS * CHANNELS) {
        rn_planes_run(kernels, NULL, &filter, &problem, scratch);
    }
}

static void time_attention(const rn_kernels *kernels, const char *name, size_t queries, size_t keys)
{
    const size_t size = 64;
    rn_attention attention = {
        .scoring.scale = 0.125f,
        .batch = 1,
        .heads = 1,
        .queries = queries,
        .keys = keys,
        .key_size = size,
        .value_size = size,
    };
    for (size_t i = 0; i < RN_ATTENTION_OPERAND_COUNT; i++) {
        attention.layouts[i] = (rn_head_layout){.row_stride = size, .group = 1};
    }

    rn_attention_data data = {
        .query = test_guarded_floats(queries * size),
        .key = test_guarded_floats(keys * size),
        .value = test_guarded_floats(keys * size),
        .output = test_guarded_floats(queries * size),
    };
    void *scratch = test_guarded(rn_attention_scratch_size(&attention, 1));

    TIMED (kernels, name, 4 * queries * keys * size) {
        rn_attention_run(kernels, NULL, &attention, &data, scratch);
    }
}

void time_kernels(const rn_kernels *kernels)
{
    const float *input = operand();
    float *output = test_guarded_floats(COUNT);

    time_activations(kernels, input, output);
    time_unary(kernels, input, output);
    time_pairs(kernels, input, output);
    time_folds(kernels, input);
    time_matrix_vector(kernels, input);
    time_linear_attention(kernels, input, output);
    time_norms(kernels, input, output);
    time_gates(kernels, input);
    time_gate_steps(kernels, input, output);
    time_movement(kernels, input, output);

    time_product(kernels, "product, 1x256 by 256x256", 1, 256, 256);
    time_product(kernels, "product, 128x48 by 48x16", 128, 48, 16);
    time_product(kernels, "product, 96x256 by 256x256", 96, 256, 256);
    time_conv(kernels, "convolution 3x3, 14x14x64", three_by_three, 1, CHANNELS);
    time_conv(kernels, "convolution 3x3, 14x14x64, to one channel", three_by_three, 1, 1);
    time_conv(kernels, "depthwise convolution 3x3, 14x14x64", three_by_three, CHANNELS, CHANNELS);
    time_conv(kernels, "depthwise convolution, dilated", (rn_taps){2, {3, 3}, {1, 1}, {4, 4}},
              CHANNELS, CHANNELS);
    time_conv(kernels, "convolution 3x3, 14x14x64, groups of 4", three_by_three, CHANNELS / 4,
              CHANNELS);
    time_winograd(kernels);
    time_planes(kernels, "planes, convolution 3x3", (rn_plane_filter){.weights = input});
    time_planes(kernels, "planes, maximum 3x3", (rn_plane_filter){.pooling = RN_POOLING_MAX});
    time_planes(kernels, "planes, average 3x3", (rn_plane_filter){.pooling = RN_POOLING_AVERAGE});
    time_pooling(kernels);
    time_attention(kernels, "attention, 1 query, 128 keys", 1, 128);
    time_attention(kernels, "attention, 1 query, 1024 keys", 1, 1024);
    time_attention(kernels, "attention, 128 queries and keys", 128, 128);
    time_quantized_kernels(kernels);
}
