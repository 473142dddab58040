/* The gates of recurrent cells against ONNX's formulas in double precision. */
#include "ops/kernels/gates.h"
#include "ops/kernels/gemm.h"
#include "runtime/base/integer.h"
#include "tests/support/kernels.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    MOST_GATES = 4,
    MOST_UNITS = 50,
    STEPS = 3,
};

static const size_t gate_counts[RN_GATES_KIND_COUNT] = {
    [RN_GATES_RNN] = 1,       [RN_GATES_LSTM] = 4,       [RN_GATES_GRU] = 3,
    [RN_GATES_GRU_RESET] = 3, [RN_GATES_GRU_UPDATE] = 3,
};

typedef struct {
    double hidden;
    double cell;
} unit_state;

static double sigmoid(double x)
{
    return 1 / (1 + exp(-x));
}

static unit_state plain_step(rn_gates_kind kind, const rn_gates *gates, size_t unit)
{
    double from_state[MOST_GATES] = {0};
    double sums[MOST_GATES] = {0};
    for (size_t gate = 0; gate < gate_counts[kind]; gate++) {
        size_t at = gate * gates->size + unit;
        from_state[gate] = ((const float *)gates->from_state)[at];
        sums[gate] = ((const float *)gates->from_input)[at] + from_state[gate];
    }

    double hidden = ((const float *)gates->hidden)[unit];
    double cell = ((const float *)gates->cell)[unit];
    double new_cell = sigmoid(sums[2]) * cell + sigmoid(sums[0]) * tanh(sums[3]);
    double update = sigmoid(sums[0]);
    double reset = sigmoid(sums[1]);
    double reset_sum = sums[2] - from_state[2] + reset * from_state[2];

    const unit_state results[RN_GATES_KIND_COUNT] = {
        [RN_GATES_RNN] = {tanh(sums[0]), cell},
        [RN_GATES_LSTM] = {sigmoid(sums[1]) * tanh(new_cell), new_cell},
        [RN_GATES_GRU] = {(1 - update) * tanh(reset_sum) + update * hidden, cell},
        [RN_GATES_GRU_RESET] = {hidden, reset * hidden},
        [RN_GATES_GRU_UPDATE] = {(1 - update) * tanh(sums[2]) + update * hidden, cell},
    };
    return results[kind];
}

static void check_step(const rn_kernels *kernels, rn_gates_kind kind, size_t size)
{
    float *hidden = test_guarded_floats(rn_size_round_up(size, kernels->lanes));
    float *cell = test_guarded_floats(rn_size_round_up(size, kernels->lanes));
    rn_gates gates = {.size = size, .hidden = hidden, .cell = cell};
    gates.from_input = test_guarded_floats(gate_counts[kind] * size);
    gates.from_state = test_guarded_floats(gate_counts[kind] * size);

    unit_state expected[MOST_UNITS];
    for (size_t unit = 0; unit < size; unit++) {
        expected[unit] = plain_step(kind, &gates, unit);
    }

    kernels->gates->apply[kind](&gates);
    for (size_t unit = 0; unit < size; unit++) {
        REQUIRE(test_is_close(hidden[unit], expected[unit].hidden, 4 * FLT_EPSILON));
        REQUIRE(kind == RN_GATES_GRU ||
                test_is_close(cell[unit], expected[unit].cell, 4 * FLT_EPSILON));
    }
    test_release_guarded();
}

static void check_steps(const rn_kernels *kernels)
{
    for (size_t kind = 0; kind < RN_GATES_KIND_COUNT; kind++) {
        for (size_t size = 1; size <= MOST_UNITS; size++) {
            check_step(kernels, (rn_gates_kind)kind, size);
        }
    }
}

static void gates_follow_their_formulas(void)
{
    test_each_table(check_steps);
}

static rn_gate_steps random_steps(const rn_kernels *kernels, rn_gates_kind kind, size_t size)
{
    size_t columns = gate_counts[kind] * size;
    size_t room = rn_size_round_up(size, kernels->lanes);
    rn_matrix matrix = {test_guarded_floats(size * columns), size, columns, .row_stride = columns,
                        .column_stride = 1};
    float *from_state = test_guarded_floats(rn_size_round_up(columns, kernels->lanes));

    return (rn_gate_steps){
        .count = STEPS,
        .apply = kernels->gates->apply[kind],
        .gates = {size, test_guarded_floats(STEPS * columns), from_state, test_guarded_floats(room),
                  test_guarded_floats(room)},
        .weights = rn_pack(kernels, NULL, &matrix, test_guarded(rn_pack_size(kernels, &matrix))),
        .bias = size % 3 != 0 ? test_guarded_floats(columns) : NULL,
        .from_state = from_state,
        .output = test_guarded_floats(STEPS * size),
        .output_stride = (ptrdiff_t)size,
        .input_stride = (ptrdiff_t)columns,
    };
}

static void check_sequence(const rn_kernels *kernels, rn_gates_kind kind, size_t size)
{
    rn_gate_steps steps = random_steps(kernels, kind, size);
    size_t room = rn_size_round_up(size, kernels->lanes);
    rn_gates gates = steps.gates;
    gates.hidden = memcpy(test_guarded_floats(room), gates.hidden, room * sizeof(float));
    gates.cell = memcpy(test_guarded_floats(room), gates.cell, room * sizeof(float));
    kernels->gates->take_steps(&steps);

    rn_gemm gemm = {kernels, NULL, steps.weights, {.bias = steps.bias}};
    for (size_t step = 0; step < STEPS; step++) {
        rn_gemm_run(&gemm, &(rn_gemm_problem){1, gates.hidden, .output = steps.from_state}, 1);
        gates.from_input = (const float *)steps.gates.from_input + step * steps.weights.n;
        steps.apply(&gates);
        REQUIRE(memcmp(steps.output + step * size, gates.hidden, size * sizeof(float)) == 0);
    }
    test_release_guarded();
}

static void check_sequences(const rn_kernels *kernels)
{
    for (size_t kind = 0; kind <= RN_GATES_GRU; kind++) {
        for (size_t size = 1; size <= MOST_UNITS; size++) {
            check_sequence(kernels, (rn_gates_kind)kind, size);
        }
    }
}

static void a_sequence_has_the_bits_of_its_single_steps(void)
{
    test_each_table(check_sequences);
}

const test_case gates_checks[] = {
    TEST(a_sequence_has_the_bits_of_its_single_steps),
    TEST(gates_follow_their_formulas),
    {0},
};
