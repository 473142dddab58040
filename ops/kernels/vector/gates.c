/* The gates of RNN, LSTM and GRU, and the steps of one sequence through them. */
#include "ops/kernels/gates.h"

#include "ops/kernels/simd/functions.h"
#include "runtime/base/integer.h"

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,

    /* Enough sums to hide an FMA's latency at the rate that the L2 cache gives weights. */
    STRIP_VECTORS = 3 * RN_PANEL_VECTORS,
    STRIP_WIDTH = STRIP_VECTORS * VEC_LANES,
};

VEC_INLINE vec load_gate(const rn_gates *gates, const float *product, size_t gate, size_t unit)
{
    return vec_load_up_to(product + gate * gates->size + unit, gates->size - unit);
}

VEC_INLINE vec gate_sum(const rn_gates *gates, size_t gate, size_t unit)
{
    return vec_add(load_gate(gates, gates->from_input, gate, unit),
                   load_gate(gates, gates->from_state, gate, unit));
}

static void rnn(const rn_gates *restrict gates)
{
    float *hidden = gates->hidden;

    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        vec_store(hidden + i, vec_tanh(gate_sum(gates, 0, i)));
    }
}

static void lstm(const rn_gates *restrict gates)
{
    float *hidden = gates->hidden;
    float *cell = gates->cell;

    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        vec input = vec_sigmoid(gate_sum(gates, 0, i));
        vec forget = vec_sigmoid(gate_sum(gates, 2, i));
        vec candidate = vec_tanh(gate_sum(gates, 3, i));
        vec_store(cell + i, vec_fma(forget, vec_load(cell + i), vec_mul(input, candidate)));
    }

    /* In a loop of its own, so that the processor can overlap these long chains of steps. */
    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        vec output = vec_sigmoid(gate_sum(gates, 1, i));
        vec_store(hidden + i, vec_mul(output, vec_tanh(vec_load(cell + i))));
    }
}

VEC_INLINE void gru_blend(const rn_gates *gates, size_t unit, vec candidate_sum)
{
    float *hidden = (float *)gates->hidden + unit;
    vec update = vec_sigmoid(gate_sum(gates, 0, unit));
    vec kept = vec_mul(update, vec_load(hidden));
    vec_store(hidden, vec_fma(vec_sub(vec_splat(1.0f), update), vec_tanh(candidate_sum), kept));
}

static void gru(const rn_gates *restrict gates)
{
    float *candidate = gates->cell;

    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        vec reset = vec_sigmoid(gate_sum(gates, 1, i));
        vec from_state = load_gate(gates, gates->from_state, 2, i);
        vec from_input = load_gate(gates, gates->from_input, 2, i);
        vec_store(candidate + i, vec_fma(reset, from_state, from_input));
    }

    /* In a loop of its own, as in LSTM. */
    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        gru_blend(gates, i, vec_load(candidate + i));
    }
}

static void gru_reset(const rn_gates *restrict gates)
{
    const float *hidden = gates->hidden;
    float *cell = gates->cell;

    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        vec_store(cell + i, vec_mul(vec_sigmoid(gate_sum(gates, 1, i)), vec_load(hidden + i)));
    }
}

static void gru_update(const rn_gates *restrict gates)
{
    for (size_t i = 0; i < gates->size; i += VEC_LANES) {
        gru_blend(gates, i, gate_sum(gates, 2, i));
    }
}

/* Only the last of a strip's vectors may be partial. */
VEC_INLINE void multiply_strip(const rn_gate_steps *steps, size_t column, size_t vectors)
{
    const rn_weights *weights = &steps->weights;
    const float *hidden = steps->gates.hidden;
    const float *panels = weights->panels + column * weights->k;
    size_t last_lanes = weights->n - column - (vectors - 1) * VEC_LANES;

    vec sums[STRIP_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        sums[v] = vec_zero();
    }

    for (size_t k = 0; k < weights->k; k++) {
        vec input = vec_splat(hidden[k]);
        VEC_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const float *row = panels + (v / RN_PANEL_VECTORS * weights->k + k) * PANEL_WIDTH;
            sums[v] = vec_fma(input, vec_load(row + v % RN_PANEL_VECTORS * VEC_LANES), sums[v]);
        }
    }

    float *output = steps->from_state + column;
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        if (steps->bias != NULL) {
            size_t lanes = v + 1 < vectors ? VEC_LANES : last_lanes;
            sums[v] = vec_add(sums[v], vec_load_up_to(steps->bias + column + v * VEC_LANES, lanes));
        }
        vec_store(output + v * VEC_LANES, sums[v]);
    }
}

static void multiply_state(const rn_gate_steps *steps, bool goes_backwards)
{
    size_t strips = rn_size_pieces(steps->weights.n, STRIP_WIDTH);

    for (size_t i = 0; i < strips; i++) {
        size_t column = (goes_backwards ? strips - 1 - i : i) * STRIP_WIDTH;
        size_t left = rn_size_pieces(steps->weights.n - column, VEC_LANES);

        /* Unrolled, this makes a copy of the loops for each width, with the sums in registers. */
        VEC_UNROLL
        for (size_t vectors = 1; vectors <= STRIP_VECTORS; vectors++) {
            if (vectors == RN_MIN(left, STRIP_VECTORS)) {
                multiply_strip(steps, column, vectors);
            }
        }
    }
}

/* The weights are read forwards and backwards in turn: the last ones are still in the cache. */
static void take_steps(const rn_gate_steps *steps)
{
    for (ptrdiff_t step = 0; step < (ptrdiff_t)steps->count; step++) {
        rn_gates gates = steps->gates;
        const float *from_input = (const float *)gates.from_input + step * steps->input_stride;
        gates.from_input = from_input;

        /* Another thread may have made these, so they are sent for ahead of the product. */
        for (size_t i = 0; i < steps->weights.n; i += RN_ALIGNMENT / sizeof(float)) {
            __builtin_prefetch(from_input + i);
        }
        multiply_state(steps, step % 2 != 0);
        steps->apply(&gates);

        for (size_t i = 0; i < gates.size; i += VEC_LANES) {
            vec_store_up_to(steps->output + step * steps->output_stride + i,
                            vec_load((const float *)gates.hidden + i), gates.size - i);
        }
    }
}

RN_KERNELS(gates) = {
    .take_steps = take_steps,
    .apply[RN_GATES_RNN] = rnn,
    .apply[RN_GATES_LSTM] = lstm,
    .apply[RN_GATES_GRU] = gru,
    .apply[RN_GATES_GRU_RESET] = gru_reset,
    .apply[RN_GATES_GRU_UPDATE] = gru_update,
};
