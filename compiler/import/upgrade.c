/* What changed between opsets, as a table of small edits to a node. */
#include "compiler/import/upgrade.h"

#include "ops/movement/align.h"
#include "ops/registry.h"

#include <string.h>

typedef struct upgrade upgrade;

/* Applies to nodes of `type`, or of any type if that is NULL, in opsets before `until`. */
struct upgrade {
    const char *type;
    int64_t until;
    rn_status (*apply)(rn_draft *draft, const upgrade *edit);
    const char *attr;
    int64_t number;
    rn_string word;
    float real;
};

#define WORD(literal) .word = {literal, sizeof(literal) - 1}

static rn_attr *find_attr(rn_draft *draft, const char *name)
{
    return (rn_attr *)rn_attr_find(draft->attrs, draft->attr_count, name);
}

static void remove_attr(rn_draft *draft, rn_attr *attr)
{
    *attr = draft->attrs[--draft->attr_count];
}

static rn_status set_constant_input(rn_draft *draft, int64_t index, const rn_tensor *tensor)
{
    rn_value *constant = rn_graph_new_value(draft->graph, NULL);
    if (constant == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_fact_from_tensor(&constant->fact, tensor);
    draft->inputs[index] = constant;
    draft->input_count = RN_MAX(draft->input_count, (int)index + 1);
    return RN_OK;
}

/* Takes an integer attribute away. `number` is left as it is when there is none. */
static rn_status take_int(rn_draft *draft, const char *name, int64_t *number)
{
    rn_attr *attr = find_attr(draft, name);
    if (attr == NULL) {
        return RN_OK;
    }
    if (attr->kind != RN_ATTR_KIND_INTS || attr->count != 1) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" has the wrong type", name);
    }

    *number = attr->ints[0];
    remove_attr(draft, attr);
    return RN_OK;
}

static rn_status move_to_input(rn_draft *draft, const upgrade *edit, bool is_scalar)
{
    rn_attr *attr = find_attr(draft, edit->attr);
    if (attr == NULL) {
        return RN_OK;
    }

    bool is_numbers = attr->kind == RN_ATTR_KIND_INTS || attr->kind == RN_ATTR_KIND_FLOATS;
    if (!is_numbers || (is_scalar && attr->count != 1)) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" has the wrong type", attr->name);
    }

    rn_tensor tensor = rn_attr_as_tensor(attr, is_scalar);
    remove_attr(draft, attr);
    return set_constant_input(draft, edit->number, &tensor);
}

/* The attribute became input `number`, which keeps the attribute's type, int64 or float32. */
static rn_status list_to_input(rn_draft *draft, const upgrade *edit)
{
    return move_to_input(draft, edit, false);
}

static rn_status scalar_to_input(rn_draft *draft, const upgrade *edit)
{
    return move_to_input(draft, edit, true);
}

/* The attribute had another default, or was not there to be set: `word`, `real` or `number`. */
static rn_status old_default(rn_draft *draft, const upgrade *edit)
{
    if (find_attr(draft, edit->attr) != NULL) {
        return RN_OK;
    }

    rn_attr attr = {.name = edit->attr, .kind = RN_ATTR_KIND_INTS, .count = 1};
    attr.ints = &edit->number;
    if (edit->word.bytes != NULL) {
        attr.kind = RN_ATTR_KIND_STRINGS;
        attr.strings = &edit->word;
    } else if (edit->real != 0) {
        attr.kind = RN_ATTR_KIND_FLOATS;
        attr.floats = &edit->real;
    }
    draft->attrs[draft->attr_count++] = attr;
    return RN_OK;
}

/* A new optional input was put in at `number`, ahead of the one that stood there. */
static rn_status skip_input(rn_draft *draft, const upgrade *edit)
{
    if (draft->input_count > edit->number) {
        rn_value **gap = &draft->inputs[edit->number];
        memmove(gap + 1, gap, (size_t)(draft->input_count - edit->number) * sizeof *gap);
        *gap = NULL;
        draft->input_count++;
    }
    return RN_OK;
}

/* The attribute never had a bearing on results. */
static rn_status drop_attr(rn_draft *draft, const upgrade *edit)
{
    rn_attr *attr = find_attr(draft, edit->attr);
    if (attr != NULL) {
        remove_attr(draft, attr);
    }
    return RN_OK;
}

/* The attribute is now called `word`. */
static rn_status rename_attr(rn_draft *draft, const upgrade *edit)
{
    rn_attr *attr = find_attr(draft, edit->attr);
    if (attr != NULL) {
        attr->name = edit->word.bytes;
    }
    return RN_OK;
}

/* Training was the default. It is now asked for by the attribute, or else by input `number`. */
static rn_status invert_is_test(rn_draft *draft, const upgrade *edit)
{
    static const bool is_training = true;

    int64_t is_test = 0;
    RN_TRY(take_int(draft, "is_test", &is_test));
    if (is_test != 0) {
        return RN_OK;
    }

    rn_tensor mode = {.dtype = RN_BOOL, .data = (void *)&is_training};
    return edit->attr != NULL ? old_default(draft, edit)
                              : set_constant_input(draft, edit->number, &mode);
}

/* Asking for the statistics meant training, from opset 7, which dropped `is_test`. */
static rn_status train_for_statistics(rn_draft *draft, const upgrade *edit)
{
    enum {
        FIRST_OPSET = 7
    };
    return draft->opset >= FIRST_OPSET && draft->output_count > 1 ? old_default(draft, edit)
                                                                  : RN_OK;
}

/* A node that lacks an operand is left for the check of its arity to refuse. */
static rn_status align_second_input(rn_draft *draft, rn_align_params params)
{
    rn_value *operands[] = {draft->inputs[1], draft->inputs[0]};
    if (operands[0] == NULL || operands[1] == NULL) {
        return RN_OK;
    }

    rn_node_spec spec = {NULL, &params, operands, .input_count = 2, .output_count = 1};
    RN_TRY(rn_registry_get(&rn_operators, RN_ID(align), &spec.op));

    rn_node *align = rn_graph_add_node(draft->graph, draft->graph->sink, &spec);
    if (align == NULL) {
        return RN_FAIL_MEMORY();
    }

    draft->inputs[1] = align->outputs[0];
    return RN_OK;
}

/* With `broadcast`, the second operand met the first from `axis` on, or else at the end. */
static rn_status old_broadcast(rn_draft *draft, const upgrade *edit)
{
    (void)edit;
    int64_t broadcast = 0;
    int64_t axis = RN_ATTR_ABSENT;
    RN_TRY(take_int(draft, "broadcast", &broadcast));
    RN_TRY(take_int(draft, "axis", &axis));

    bool has_axis = broadcast != 0 && axis != RN_ATTR_ABSENT;
    return has_axis ? align_second_input(draft, (rn_align_params){.axis = axis}) : RN_OK;
}

/* A vector as the second operand ran along axis `number`. */
static rn_status align_vector(rn_draft *draft, const upgrade *edit)
{
    return align_second_input(draft, (rn_align_params){edit->number, .only_vectors = true});
}

static const upgrade upgrades[] = {
    {NULL, 6, drop_attr, .attr = "consumed_inputs"},
    {"Concat", 4, old_default, "axis", .number = 1},
    {"Pad", 2, rename_attr, "paddings", WORD("pads")},
    {"Reshape", 5, list_to_input, "shape", .number = 1},
    {"Selu", 6, old_default, "alpha", .real = 1.6732F},
    {"Selu", 6, old_default, "gamma", .real = 1.0507F},
    {"BatchNormalization", 7, invert_is_test, "training_mode", .number = 1},
    {"Dropout", 7, invert_is_test, .number = 2},
    {"Gemm", 7, drop_attr, .attr = "broadcast"},
    {"GRU", 7, drop_attr, .attr = "output_sequence"},
    {"LSTM", 7, drop_attr, .attr = "output_sequence"},
    {"RNN", 7, drop_attr, .attr = "output_sequence"},
    {"PRelu", 7, align_vector, .number = 1},

    {"Add", 7, .apply = old_broadcast},
    {"And", 7, .apply = old_broadcast},
    {"Div", 7, .apply = old_broadcast},
    {"Equal", 7, .apply = old_broadcast},
    {"Greater", 7, .apply = old_broadcast},
    {"Less", 7, .apply = old_broadcast},
    {"Mul", 7, .apply = old_broadcast},
    {"Or", 7, .apply = old_broadcast},
    {"Pow", 7, .apply = old_broadcast},
    {"Sub", 7, .apply = old_broadcast},
    {"Xor", 7, .apply = old_broadcast},

    {"BatchNormalization", 14, train_for_statistics, "training_mode", .number = 1},
    {"Clip", 11, scalar_to_input, "min", .number = 1},
    {"Clip", 11, scalar_to_input, "max", .number = 2},
    {"DFT", 20, old_default, "axis", .number = 1},
    {"DFT", 20, scalar_to_input, "axis", .number = 2},
    {"Dropout", 12, scalar_to_input, "ratio", .number = 1},
    {"Dropout", 10, old_default, "numeric_mask", .number = 1},
    {"Pad", 11, list_to_input, "pads", .number = 1},
    {"Pad", 11, scalar_to_input, "value", .number = 2},
    {"Slice", 10, list_to_input, "starts", .number = 1},
    {"Slice", 10, list_to_input, "ends", .number = 2},
    {"Slice", 10, list_to_input, "axes", .number = 3},
    {"Split", 13, list_to_input, "split", .number = 1},
    {"Squeeze", 13, list_to_input, "axes", .number = 1},
    {"Unsqueeze", 13, list_to_input, "axes", .number = 1},
    {"TopK", 10, list_to_input, "k", .number = 1},

    {"ReduceSum", 13, list_to_input, "axes", .number = 1},
    {"ReduceL1", 18, list_to_input, "axes", .number = 1},
    {"ReduceL2", 18, list_to_input, "axes", .number = 1},
    {"ReduceLogSum", 18, list_to_input, "axes", .number = 1},
    {"ReduceLogSumExp", 18, list_to_input, "axes", .number = 1},
    {"ReduceMax", 18, list_to_input, "axes", .number = 1},
    {"ReduceMean", 18, list_to_input, "axes", .number = 1},
    {"ReduceMin", 18, list_to_input, "axes", .number = 1},
    {"ReduceProd", 18, list_to_input, "axes", .number = 1},
    {"ReduceSumSquare", 18, list_to_input, "axes", .number = 1},

    /* These worked on all axes from `axis` on, taken as one. `flatten` is Runnel's own. */
    {"Softmax", 13, old_default, "axis", .number = 1},
    {"Softmax", 13, old_default, "flatten", .number = 1},
    {"LogSoftmax", 13, old_default, "axis", .number = 1},
    {"LogSoftmax", 13, old_default, "flatten", .number = 1},
    {"Hardmax", 13, old_default, "axis", .number = 1},
    {"Hardmax", 13, old_default, "flatten", .number = 1},

    /* This had a batch axis, and an input for each entry's length. `batched` is Runnel's own. */
    {"Scan", 9, old_default, "batched", .number = 1},

    {"RoiAlign", 16, old_default, "coordinate_transformation_mode", WORD("output_half_pixel")},

    /* A mask of one column was not padded to the number of keys. The attribute is Runnel's own. */
    {"Attention", 24, old_default, "broadcasts_mask", .number = 1},

    /* The coefficients were fixed, and not today's defaults. The attribute is Runnel's own. */
    {"HammingWindow", 29, old_default, "equiripple", .number = 1},

    {"Upsample", 9, list_to_input, "scales", .number = 1},
    {"Upsample", INT64_MAX, skip_input, .number = 1},
    {"Upsample", INT64_MAX, old_default, "coordinate_transformation_mode", WORD("asymmetric")},
    {"Upsample", INT64_MAX, old_default, "nearest_mode", WORD("floor")},
    {"Resize", 11, skip_input, .number = 1},
    {"Resize", 11, old_default, "coordinate_transformation_mode", WORD("asymmetric")},
    {"Resize", 11, old_default, "nearest_mode", WORD("ceil_if_shrinking")},
};

const rn_retired_op rn_retired_ops[] = {
    {"", "DynamicSlice", 1, RN_ID(slice)},
    {"", "Scatter", 9, RN_ID(scatter_elements)},
    {"", "Upsample", 7, RN_ID(resize)},
    {RN_MICROSOFT_DOMAIN, "ExpandDims", 1, RN_ID(unsqueeze)},
    {RN_MICROSOFT_DOMAIN, "GatherND", 1, RN_ID(gather_nd)},
    {RN_MICROSOFT_DOMAIN, "GridSample", 1, RN_ID(grid_sample)},
    {RN_MICROSOFT_DOMAIN, "TransposeMatMul", 1, RN_ID(fused_matmul)},
    {RN_MICROSOFT_DOMAIN, "Trilu", 1, RN_ID(trilu)},
    {0},
};

rn_op_id rn_successor_of(const char *domain, const char *name)
{
    for (const rn_retired_op *retired = rn_retired_ops; retired->name != NULL; retired++) {
        if (strcmp(retired->name, name) == 0 && strcmp(retired->domain, domain) == 0) {
            return retired->successor;
        }
    }
    return RN_NO_ID;
}

rn_status rn_upgrade(rn_draft *draft)
{
    for (size_t i = 0; i < RN_COUNT_OF(upgrades); i++) {
        const upgrade *edit = &upgrades[i];
        if (draft->opset < edit->until &&
            (edit->type == NULL || strcmp(edit->type, draft->type) == 0)) {
            RN_TRY(edit->apply(draft, edit));
        }
    }
    return RN_OK;
}
