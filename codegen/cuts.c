/* Which programs need which parts of the engine. A cut function that is called anyway traps. */
#include "codegen/cuts.h"

#include "codegen/constants.h"
#include "ops/conv/conv.h"
#include "ops/elementwise/chain.h"
#include "ops/elementwise/elementwise.h"
#include "ops/kernels/conv_pass.h"
#include "ops/linalg/matmul.h"
#include "ops/rnn/cell.h"
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"
#include "runtime/graph/propagate.h"

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const char *const *const never_reached[] = {
    /* Only a load calls these. */
    NAMES("rn_op.attrs", "rn_op.parse", "rn_op.expand", "rn_op.prepare", "rn_op.packer",
          "rn_op.stream", "rn_op.list", "rn_op.params_type", "rn_op.name", "rn_op.domain"),
    NAMES("rn_dim_when_long", "rn_dim_is_at_most_when_long", "rn_dims_require", "rn_dim_symbol",
          "rn_graph_infer", "rn_value_set_fact", "follow_formulas"),

    /* A stream is in no group, does not spread its work, and has no front. */
    NAMES("rn_op.run_group", "rn_spread_push", "rn_spread_release_all", "rn_front_run",
          "rn_cut_request_output", "pull_from_front"),

    /* An executor has no session behind it. */
    NAMES("rn_output_blocks_take", "rn_keeper_extend", "rn_task_observe"),

    /* No value is a string. */
    NAMES("rn_tensor_deep_bytes", "rn_tensor_move_deep", "format_number", "parse_number"),
};

static const char *const *const of_executors = NAMES(
    "rn_executor_run_body", "rn_reserve_bodies", "rn_reserve_executor", "rn_call_rehearse_bodies");
static const char *const *const of_steps =
    NAMES("rn_stepper_open", "rn_stepper_rehearse", "rn_stepper_run");
static const char *const *const of_stages = NAMES("rn_calls_open", "rn_call_begin", "rn_call_end");

static const char *const *const narrow_dtypes =
    NAMES("RN_BOOL", "RN_I8", "RN_I16", "RN_I32", "RN_U8", "RN_U16", "RN_U32", "RN_F16", "RN_BF16",
          "RN_F8E4M3FN", "RN_F8E4M3FNUZ", "RN_F8E5M2", "RN_F8E5M2FNUZ", "RN_F8E8M0", "RN_U4",
          "RN_I4", "RN_F4E2M1", "RN_U2", "RN_I2", "RN_F6E2M3", "RN_F6E3M2", "to_narrow_float");

static const char *const *const blocks_beside_f32 =
    NAMES("rn_elementwise.f64", "rn_elementwise.i64", "rn_elementwise.u64", "rn_elementwise.i32",
          "rn_elementwise.truth");

static bool is_conv(const rn_node *node)
{
    return node->op->id == RN_ID(conv) || node->op->id == RN_ID(conv_transpose);
}

static bool is_recurrent(const rn_node *node)
{
    rn_op_id id = node->op->id;
    return id == RN_ID(rnn) || id == RN_ID(gru) || id == RN_ID(lstm);
}

static bool is_studied(const rn_node *node)
{
    rn_op_id id = node->op->id;
    return is_conv(node) || is_recurrent(node) || id == RN_ID(matmul) || id == RN_ID(transpose) ||
           id == RN_ID(expand);
}

static bool is_winograd(const rn_node *node)
{
    return is_conv(node) &&
           rn_winograd_is_chosen(&((const rn_conv_params *)node->params)->winograd);
}

/* Winograd's method falls back on the direct one, which then packs the weights for itself. */
static bool packs_as_it_runs(const rn_node *node)
{
    return is_winograd(node) || (node->op->prepare != NULL && node->prepared == NULL);
}

static bool is_unpacked_conv(const rn_node *node)
{
    return is_conv(node) && packs_as_it_runs(node);
}

static bool is_unpacked_matmul(const rn_node *node)
{
    return node->op->id == RN_ID(matmul) && node->prepared == NULL;
}

static bool may_be_depthwise(const rn_node *node)
{
    const rn_packed_conv *conv = node->prepared;
    return is_conv(node) && (packs_as_it_runs(node) || rn_conv_is_depthwise(&conv->shape));
}

static bool may_leave_tiles(const rn_node *node)
{
    const rn_packed_conv *conv = node->prepared;
    return is_conv(node) && (packs_as_it_runs(node) || conv->kernel != RN_CONV_BY_TILES);
}

static bool may_be_transposed(const rn_node *node)
{
    return node->op->id == RN_ID(conv_transpose);
}

static bool has_unusual_gates(const rn_node *node)
{
    if (!is_recurrent(node)) {
        return false;
    }

    const rn_recurrent_params *params = node->params;
    bool has_peepholes =
        node->input_count > RN_RECURRENT_PEEPHOLES && node->inputs[RN_RECURRENT_PEEPHOLES] != NULL;
    rn_cell_functions functions[2] = {{.are_usual = true}, {.are_usual = true}};
    rn_plain_cell cell = {params, functions, .is_double = node->inputs[0]->fact.dtype != RN_F32};

    return has_peepholes || rn_cell_parse_functions(node->op->data, params, functions) != RN_OK ||
           !rn_plain_cell_is_usual(&cell) || !functions[1].are_usual;
}

static bool may_move_bytes(const rn_node *node)
{
    return rn_dtype_size(node->inputs[0]->fact.dtype) <= 1;
}

static bool is_lstm(const rn_node *node)
{
    return node->op->id == RN_ID(lstm);
}

static bool is_simple_rnn(const rn_node *node)
{
    return node->op->id == RN_ID(rnn);
}

static bool may_rearrange(const rn_node *node)
{
    if (is_conv(node)) {
        return !((const rn_conv_params *)node->params)->window.channels_last;
    }
    if (node->op->id == RN_ID(matmul)) {
        return ((const rn_matmul_params *)node->params)->transpose_left;
    }
    return !is_recurrent(node);
}

static bool is_never_true(const rn_node *node)
{
    (void)node;
    return false;
}

/* A part is kept whole if a studied node needs it, or if any other operator names some of it. */
static const struct {
    const char *const *names;
    bool (*is_needed_by)(const rn_node *node);
} parts[] = {
    {NAMES("rn_winograd_run", "rn_winograd_scratch_size", "rn_kernels.winograd"), is_winograd},
    {NAMES("rn_depthwise_run_pass", "rn_kernels.depthwise"), may_be_depthwise},
    {NAMES("rn_narrow_gemm_kernels.multiply", "rn_quad_gemm_kernels.multiply"), may_leave_tiles},
    {NAMES("crop_row", "repeat_bias"), may_be_transposed},
    {NAMES("rn_conv_pack", "rn_conv_packed_size"), is_unpacked_conv},
    {NAMES("rn_planes_run"), is_unpacked_conv},
    {NAMES("rn_kernels.fold"), is_unpacked_conv},
    {NAMES("rn_unfolded_run", "rn_unfolded_scratch_size"), is_unpacked_conv},
    {NAMES("rn_pack", "rn_pack_kernels.pack"), packs_as_it_runs},
    {NAMES("multiply_by_blas", "multiply_by_vector", "multiply_words"), is_unpacked_matmul},
    {NAMES("rn_relayout_plan", "rn_copies_run"), may_rearrange},
    {NAMES("RN_GATES_LSTM"), is_lstm},
    {NAMES("RN_GATES_RNN"), is_simple_rnn},
    {NAMES("rn_plain_cell_apply"), has_unusual_gates},
    {NAMES("rn_quantized_multiply", "rn_quantized_bind", "rn_quantized_packed_size",
           "rn_quantized_scratch_size", "rn_quantization_kernels.measure"),
     is_never_true},
    {NAMES("rn_quantization_kernels.transpose"), may_move_bytes},
};

#define ACTIVATION(kind) [kind] = #kind
static const char *const activations[] = {
    ACTIVATION(RN_ACTIVATION_RELU),       ACTIVATION(RN_ACTIVATION_CLIP),
    ACTIVATION(RN_ACTIVATION_LEAKY_RELU), ACTIVATION(RN_ACTIVATION_SIGMOID),
    ACTIVATION(RN_ACTIVATION_TANH),       ACTIVATION(RN_ACTIVATION_HARD_SIGMOID),
    ACTIVATION(RN_ACTIVATION_HARD_SWISH), ACTIVATION(RN_ACTIVATION_SILU),
    ACTIVATION(RN_ACTIVATION_GELU_ERF),   ACTIVATION(RN_ACTIVATION_GELU_TANH),
};

static rn_activation_kind fused_activation(const rn_node *node)
{
    if (is_conv(node)) {
        return ((const rn_conv_params *)node->params)->fused.activation.kind;
    }
    if (node->op->id == RN_ID(matmul)) {
        return ((const rn_matmul_params *)node->params)->fused.activation.kind;
    }
    return RN_ACTIVATION_NONE;
}

static rn_status cut_all(rn_selection *selection, const char *const *names)
{
    for (; *names != NULL; names++) {
        RN_TRY(rn_selection_cut(selection, *names));
    }
    return RN_OK;
}

static bool are_wide(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && rn_dtype_wide(values[i]->fact.dtype) != values[i]->fact.dtype) {
            return false;
        }
    }
    return true;
}

/* These operators use no dtype but those of their operands, and the wide ones. */
static bool is_plain(const rn_node *node)
{
    return node->op == &rn_sink_op || is_studied(node) || node->op->id == RN_ID(chain) ||
           (node->op->flags & (RN_OP_VIEW | RN_OP_ELEMENTWISE)) != 0;
}

static bool is_all_wide(const rn_node *node)
{
    return is_plain(node) && are_wide(node->inputs, node->input_count) &&
           are_wide(node->outputs, node->output_count);
}

static bool may_run_blocks_beside_f32(const rn_node *node)
{
    if (rn_elementwise_of(node->op) == NULL) {
        return !is_all_wide(node);
    }

    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && node->inputs[i]->fact.dtype != RN_F32) {
            return true;
        }
    }
    return false;
}

static bool has_only_wide_ports(const rn_graph *graph)
{
    return are_wide(graph->inputs, graph->input_count) && is_all_wide(graph->sink);
}

rn_status rn_cut_what_is_never_reached(rn_selection *selection)
{
    for (size_t i = 0; i < RN_COUNT_OF(never_reached); i++) {
        RN_TRY(cut_all(selection, never_reached[i]));
    }
    return RN_OK;
}

static rn_status cut_for_program(rn_selection *selection, const rn_program *program)
{
    RN_TRY(rn_cut_what_is_never_reached(selection));
    RN_TRY(program->has_executor ? RN_OK : cut_all(selection, of_executors));
    return cut_all(selection, program->runs_in_steps ? of_stages : of_steps);
}

typedef struct {
    bool needs_part[RN_COUNT_OF(parts)];
    uint32_t fused_activations; /* a bit for each kind that a product may apply */
    bool needs_narrow_dtypes;
    bool needs_blocks_beside_f32;
} findings;

static rn_status select_operator(rn_selection *selection, const rn_node *node, const rn_op *op)
{
    rn_spelling symbol = rn_spelling_of(rn_operator_symbol(op));
    if (rn_engine_find(selection->engine, symbol) == NULL) {
        rn_set_message("a compiled model cannot hold this operator");
        return rn_node_explain(node, RN_UNSUPPORTED);
    }
    return rn_select_name(selection, symbol);
}

static rn_status survey(rn_selection *selection, const rn_node *node, findings *found)
{
    found->needs_narrow_dtypes |= !is_all_wide(node);
    found->needs_blocks_beside_f32 |= may_run_blocks_beside_f32(node);

    if (node->op->id == RN_ID(chain)) {
        const rn_chain_params *chain = node->params;
        for (int i = 0; i < chain->link_count; i++) {
            RN_TRY(select_operator(selection, node, chain->links[i].op));
        }
    }
    if (!is_studied(node)) {
        found->fused_activations |= is_all_wide(node) ? 0 : UINT32_MAX;
        return select_operator(selection, node, node->op);
    }

    found->fused_activations |= 1U << fused_activation(node);
    for (size_t i = 0; i < RN_COUNT_OF(parts); i++) {
        found->needs_part[i] |= parts[i].is_needed_by(node);
    }
    return RN_OK;
}

static rn_status cut_activations(rn_selection *selection, uint32_t fused)
{
    if (rn_selection_has(selection, "rn_activation_kernels.apply")) {
        return RN_OK;
    }

    for (size_t kind = RN_ACTIVATION_RELU; kind < RN_COUNT_OF(activations); kind++) {
        RN_TRY((fused >> kind & 1) != 0 ? RN_OK : rn_selection_cut(selection, activations[kind]));
    }
    return RN_OK;
}

rn_status rn_select_with_cuts(rn_selection *selection, const rn_program *program,
                              const rn_frozen *frozen)
{
    findings found = {.needs_narrow_dtypes = !has_only_wide_ports(program->executable->graph)};
    RN_TRY(cut_for_program(selection, program));

    for (size_t i = 0; i < frozen->objects.count; i++) {
        const rn_frozen_object *object = &frozen->objects.at[i];
        if (object->type == &rn_node_type || object->type == &rn_lone_node_type) {
            RN_TRY(survey(selection, (const rn_node *)object->address, &found));
        }
    }
    RN_TRY(found.needs_narrow_dtypes ? RN_OK : cut_all(selection, narrow_dtypes));
    RN_TRY(found.needs_blocks_beside_f32 ? RN_OK : cut_all(selection, blocks_beside_f32));

    /* An operator's entries count only once something reads them, as the drivers will. */
    RN_TRY(rn_select_name(selection, rn_spelling_of("rn_step_plan_described")));
    RN_TRY(rn_select_name(selection, rn_spelling_of("rn_step_run")));
    RN_TRY(program->has_executor ? rn_select_name(selection, rn_spelling_of("rn_infer_shapes"))
                                 : RN_OK);
    RN_TRY(rn_selection_complete(selection));

    for (size_t i = 0; i < RN_COUNT_OF(parts); i++) {
        for (const char *const *name = parts[i].names; *name != NULL; name++) {
            found.needs_part[i] |= rn_selection_has(selection, *name);
        }
    }
    for (size_t i = 0; i < RN_COUNT_OF(parts); i++) {
        RN_TRY(found.needs_part[i] ? RN_OK : cut_all(selection, parts[i].names));
    }
    return cut_activations(selection, found.fused_activations);
}
