/* What changed between opsets, as a table of small edits to a node. */
#include "ops/rewrites/upgrade.h"

#include <string.h>

typedef struct upgrade upgrade;

/* Applies to nodes of `type` in opsets before `until`. */
struct upgrade {
    const char *type;
    int64_t until;
    rn_status (*apply)(rn_draft *draft, const upgrade *edit);
    const char *attr;
    int64_t number;
    const char *word;
};

static rn_attr *find_attr(rn_draft *draft, const char *name)
{
    return (rn_attr *)rn_attr_find(draft->attrs, draft->attr_count, name);
}

static void remove_attr(rn_draft *draft, rn_attr *attr)
{
    *attr = draft->attrs[--draft->attr_count];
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

    rn_value *constant = rn_graph_new_value(draft->graph, NULL);
    if (constant == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor tensor = rn_attr_as_tensor(attr, is_scalar);
    rn_fact_from_tensor(&constant->fact, &tensor);
    draft->inputs[edit->number] = constant;
    draft->input_count = RN_MAX(draft->input_count, (int)edit->number + 1);
    remove_attr(draft, attr);
    return RN_OK;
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

/* The attribute had another default, or was not there to be set: `word`, or else `number`. */
static rn_status old_default(rn_draft *draft, const upgrade *edit)
{
    if (find_attr(draft, edit->attr) != NULL) {
        return RN_OK;
    }

    rn_attr attr = {.name = edit->attr, .kind = RN_ATTR_KIND_INTS, .count = 1};
    attr.ints = &edit->number;
    if (edit->word != NULL) {
        attr.kind = RN_ATTR_KIND_STRINGS;
        attr.strings = &edit->word;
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

static const upgrade upgrades[] = {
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

    {"RoiAlign", 16, old_default, "coordinate_transformation_mode", .word = "output_half_pixel"},

    /* A mask of one column was not padded to the number of keys. The attribute is Runnel's own. */
    {"Attention", 24, old_default, "broadcasts_mask", .number = 1},

    {"Upsample", 9, list_to_input, "scales", .number = 1},
    {"Upsample", INT64_MAX, skip_input, .number = 1},
    {"Upsample", INT64_MAX, old_default, "coordinate_transformation_mode", .word = "asymmetric"},
    {"Upsample", INT64_MAX, old_default, "nearest_mode", .word = "floor"},
    {"Resize", 11, skip_input, .number = 1},
    {"Resize", 11, old_default, "coordinate_transformation_mode", .word = "asymmetric"},
    {"Resize", 11, old_default, "nearest_mode", .word = "ceil_if_shrinking"},
};

static const struct {
    const char *retired;
    const char *successor;
} successors[] = {
    {"Scatter", "ScatterElements"},
    {"Upsample", "Resize"},
};

const char *rn_upgraded_type(const char *type)
{
    for (size_t i = 0; i < RN_COUNT_OF(successors); i++) {
        if (strcmp(successors[i].retired, type) == 0) {
            return successors[i].successor;
        }
    }
    return type;
}

rn_status rn_upgrade(rn_draft *draft)
{
    for (size_t i = 0; i < RN_COUNT_OF(upgrades); i++) {
        const upgrade *edit = &upgrades[i];
        if (draft->opset < edit->until && strcmp(edit->type, draft->type) == 0) {
            RN_TRY(edit->apply(draft, edit));
        }
    }
    return RN_OK;
}
