/* The gates of RNN, LSTM and GRU, each in one pass over the state. */
#include "ops/kernels/gates.h"

#include "ops/kernels/simd/functions.h"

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

RN_KERNELS(gates) = {
    .apply[RN_GATES_RNN] = rnn,
    .apply[RN_GATES_LSTM] = lstm,
    .apply[RN_GATES_GRU] = gru,
    .apply[RN_GATES_GRU_RESET] = gru_reset,
    .apply[RN_GATES_GRU_UPDATE] = gru_update,
};
