/* Recurrent cells with every option, one unit at a time, in double precision. */
#include "ops/rnn/cell.h"

#include "runtime/base/ascii.h"

#include <math.h>

typedef enum {
    SIGMOID,
    TANH,
    RELU,
    AFFINE,
    LEAKY_RELU,
    THRESHOLDED_RELU,
    SCALED_TANH,
    HARD_SIGMOID,
    ELU,
    SOFTSIGN,
    SOFTPLUS,
    FUNCTION_COUNT,
} function_kind;

static const struct {
    const char *name;
    int parameter_count;
    float alpha;
    float beta;
} known_functions[FUNCTION_COUNT] = {
    [SIGMOID] = {.name = "Sigmoid"},
    [TANH] = {.name = "Tanh"},
    [RELU] = {.name = "Relu"},
    [AFFINE] = {"Affine", 2, 1.0f, 0.0f},
    [LEAKY_RELU] = {"LeakyRelu", 1, .alpha = 0.01f},
    [THRESHOLDED_RELU] = {"ThresholdedRelu", 1, .alpha = 1.0f},
    [SCALED_TANH] = {"ScaledTanh", 2, 1.0f, 1.0f},
    [HARD_SIGMOID] = {"HardSigmoid", 2, 0.2f, 0.5f},
    [ELU] = {"Elu", 1, .alpha = 1.0f},
    [SOFTSIGN] = {.name = "Softsign"},
    [SOFTPLUS] = {.name = "Softplus"},
};

static rn_status find_function(const char *name, int *kind)
{
    for (*kind = 0; *kind < FUNCTION_COUNT; ++*kind) {
        if (rn_ascii_equal_in_any_case(name, known_functions[*kind].name)) {
            return RN_OK;
        }
    }
    return RN_FAIL(RN_UNSUPPORTED, "the activation \"%s\" is not one that ONNX defines", name);
}

/* A list of parameters has entries only for the functions that take one. */
static float next_parameter(const rn_attr *list, size_t *used, float fallback)
{
    return list != NULL && *used < list->count ? list->floats[(*used)++] : fallback;
}

rn_status rn_cell_parse_functions(const rn_cell *cell, const rn_recurrent_params *params,
                                  rn_cell_functions *functions)
{
    const rn_attr *names = params->activations;
    size_t each = (size_t)cell->activation_count;
    size_t needed = each * (size_t)rn_direction_count(params);
    bool has_names = names != NULL && names->count > 0;

    /* ONNX's own default for RNN lists both directions, whichever are used. */
    if (has_names && names->count != needed && (cell->kind != RN_CELL_RNN || names->count != 2)) {
        return RN_FAIL(RN_INVALID_MODEL, "there are %zu activations, but %zu are needed",
                       names->count, needed);
    }

    size_t alphas = 0;
    size_t betas = 0;
    for (size_t i = 0; i < needed; i++) {
        int usual = i % each == 0 && cell->kind != RN_CELL_RNN ? SIGMOID : TANH;
        rn_gate_function function = {.kind = usual};
        if (has_names) {
            RN_TRY(find_function(names->strings[i].bytes, &function.kind));
        }

        if (known_functions[function.kind].parameter_count >= 1) {
            float fallback = known_functions[function.kind].alpha;
            function.alpha = next_parameter(params->activation_alpha, &alphas, fallback);
        }
        if (known_functions[function.kind].parameter_count >= 2) {
            float fallback = known_functions[function.kind].beta;
            function.beta = next_parameter(params->activation_beta, &betas, fallback);
        }

        rn_cell_functions *direction = &functions[i / each];
        direction->at[i % each] = function;
        direction->are_usual = (i % each == 0 || direction->are_usual) && function.kind == usual;
    }
    return RN_OK;
}

bool rn_plain_cell_is_usual(const rn_plain_cell *cell)
{
    return !cell->is_double && cell->functions->are_usual && cell->peepholes == NULL &&
           cell->params->clip == INFINITY && !cell->params->input_forget;
}

/* Passes NaN on. */
static double clamp(double x, double low, double high)
{
    return x < low ? low : RN_MIN(high, x);
}

static double activate(const rn_gate_function *function, double x)
{
    switch (function->kind) {
    case SIGMOID:
        return 1.0 / (1.0 + exp(-x));
    case TANH:
        return tanh(x);
    case RELU:
        return x < 0.0 ? 0.0 : x;
    case AFFINE:
        return function->alpha * x + function->beta;
    case LEAKY_RELU:
        return x < 0.0 ? function->alpha * x : x;
    case THRESHOLDED_RELU:
        return x <= function->alpha ? 0.0 : x;
    case SCALED_TANH:
        return function->alpha * tanh(function->beta * x);
    case HARD_SIGMOID:
        return clamp(function->alpha * x + function->beta, 0.0, 1.0);
    case ELU:
        return x < 0.0 ? function->alpha * expm1(x) : x;
    case SOFTSIGN:
        return x / (1.0 + fabs(x));
    default:
        return fmax(x, 0.0) + log1p(exp(-fabs(x)));
    }
}

typedef struct {
    const rn_plain_cell *cell;
    const rn_gates *gates;
    size_t index;
} unit;

/* The unit's element in one part of an array. */
static double load(const unit *at, const void *array, size_t part)
{
    size_t index = part * at->gates->size + at->index;
    return at->cell->is_double ? ((const double *)array)[index] : ((const float *)array)[index];
}

static void store(const unit *at, void *array, double value)
{
    if (at->cell->is_double) {
        ((double *)array)[at->index] = value;
    } else {
        ((float *)array)[at->index] = (float)value;
    }
}

static double gate_sum(const unit *at, size_t gate)
{
    return load(at, at->gates->from_input, gate) + load(at, at->gates->from_state, gate);
}

static double clip_and_activate(const unit *at, size_t function, double sum)
{
    double clip = at->cell->params->clip;
    return activate(&at->cell->functions->at[function], clamp(sum, -clip, clip));
}

static double lstm_gate(const unit *at, size_t gate, double state)
{
    const void *peepholes = at->cell->peepholes;
    double seen = peepholes != NULL ? load(at, peepholes, gate) * state : 0.0;
    return clip_and_activate(at, 0, gate_sum(at, gate) + seen);
}

static void lstm(const unit *at)
{
    double state = load(at, at->gates->cell, 0);
    double input = lstm_gate(at, 0, state);
    double forget = at->cell->params->input_forget ? 1.0 - input : lstm_gate(at, 2, state);
    state = forget * state + input * clip_and_activate(at, 1, gate_sum(at, 3));

    double output = lstm_gate(at, 1, state);
    store(at, at->gates->cell, state);
    store(at, at->gates->hidden, output * activate(&at->cell->functions->at[2], state));
}

static double gru_reset(const unit *at)
{
    return clip_and_activate(at, 0, gate_sum(at, 1));
}

static void gru_blend(const unit *at, double reset)
{
    const rn_gates *gates = at->gates;
    double sum = load(at, gates->from_input, 2) + reset * load(at, gates->from_state, 2);
    double update = clip_and_activate(at, 0, gate_sum(at, 0));
    double kept = update * load(at, gates->hidden, 0);
    store(at, gates->hidden, (1.0 - update) * clip_and_activate(at, 1, sum) + kept);
}

void rn_plain_cell_apply(const rn_plain_cell *cell, rn_gates_kind kind, const rn_gates *gates)
{
    for (unit at = {cell, gates, 0}; at.index < gates->size; at.index++) {
        switch (kind) {
        case RN_GATES_LSTM:
            lstm(&at);
            break;
        case RN_GATES_GRU:
            gru_blend(&at, gru_reset(&at));
            break;
        case RN_GATES_GRU_RESET:
            store(&at, gates->cell, gru_reset(&at) * load(&at, gates->hidden, 0));
            break;
        case RN_GATES_GRU_UPDATE:
            gru_blend(&at, 1.0);
            break;
        default:
            store(&at, gates->hidden, clip_and_activate(&at, 0, gate_sum(&at, 0)));
            break;
        }
    }
}
