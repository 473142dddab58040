/* Writing a formula as a kernel. Shapes and attributes are data, so that kernels are few. */
#include "devices/opencl/ops/formula.h"

static const char *const type_names[] = {
    [RN_F32] = "float",  [RN_F16] = "half", [RN_BOOL] = "uchar", [RN_I8] = "char",
    [RN_I16] = "short",  [RN_I32] = "int",  [RN_I64] = "long",   [RN_U8] = "uchar",
    [RN_U16] = "ushort", [RN_U32] = "uint", [RN_U64] = "ulong",
};

static void append_signature(rn_text *text, const ocl_formula *formula)
{
    rn_text_append(text, "KERNEL elementwise(\n");
    for (int i = 0; i < formula->input_count; i++) {
        rn_dtype dtype = formula->inputs[i] != RN_DTYPE_UNKNOWN ? formula->inputs[i] : RN_U8;
        rn_text_append(text, "    global const %s *input%d, ulong at%d,\n", type_names[dtype], i,
                       i);
    }
    rn_text_append(text,
                   "    global const int *table, ulong table_at,\n"
                   "    global %s *output, ulong output_at, ocl_walk walk)\n",
                   type_names[formula->output]);
}

static void append_walk(rn_text *text, const ocl_formula *formula)
{
    rn_text_append(text,
                   "    int place = get_global_id(0);\n"
                   "    if (place >= walk.count) {\n"
                   "        return;\n"
                   "    }\n"
                   "    table += table_at;\n"
                   "    for (int axis = walk.rank - 1; axis >= 0; axis--) {\n"
                   "        global const int *entry = table + %d + axis * %d;\n"
                   "        const int along = axis > 0 ? take(&place, entry[0]) : place;\n",
                   formula->link_count * OCL_MOST_ATTRIBUTES, 1 + formula->input_count);
    for (int i = 0; i < formula->input_count; i++) {
        rn_text_append(text, "        at%d += along * entry[%d];\n", i, 1 + i);
    }
    rn_text_append(text, "    }\n");
}

static void append_load(rn_text *text, const ocl_formula *formula, int i)
{
    rn_text_append(text, "    const %s value%d = ", type_names[formula->wide], i);
    if (formula->inputs[i] == RN_F16) {
        rn_text_append(text, "vload_half(at%d, input%d);\n", i, i);
    } else {
        rn_text_append(text, "input%d[at%d]%s;\n", i, i,
                       formula->inputs[i] == RN_BOOL ? " != 0" : "");
    }
}

/* Only Clip has optional operands, which are the ends of the finite range by default. */
static const char *default_bound(rn_dtype wide, int operand)
{
    bool is_lower = operand == 1;
    switch (wide) {
    case RN_F32:
        return is_lower ? "-FLT_MAX" : "FLT_MAX";
    case RN_I64:
        return is_lower ? "LONG_MIN" : "LONG_MAX";
    default:
        return is_lower ? "0" : "ULONG_MAX";
    }
}

static void append_link(rn_text *text, const ocl_formula *formula, int index)
{
    static const char *const attribute_names[OCL_MOST_ATTRIBUTES] = {"alpha", "beta"};
    static const char operand_names[RN_MAX_OPERANDS] = {'x', 'y', 'z'};

    const ocl_link *link = &formula->links[index];
    const char *type = type_names[formula->wide];
    rn_text_append(text, "    %s value%d;\n    {\n", type, formula->input_count + index);

    for (int i = 0; i < RN_MIN(link->operand_count, RN_MAX_OPERANDS); i++) {
        rn_text_append(text, "        const %s %c = ", type, operand_names[i]);
        if (link->operands[i] == RN_NO_OPERAND) {
            rn_text_append(text, "%s;\n", default_bound(formula->wide, i));
        } else {
            rn_text_append(text, "value%d;\n", link->operands[i]);
        }
    }
    for (int i = 0; i < RN_MIN(link->attribute_count, OCL_MOST_ATTRIBUTES); i++) {
        rn_text_append(text, "        const float %s = as_float(table[%d]);\n", attribute_names[i],
                       index * OCL_MOST_ATTRIBUTES + i);
    }
    rn_text_append(text, "        value%d = %s;\n    }\n", formula->input_count + index,
                   link->expression);
}

/* It converts as Cast does. */
static void append_store(rn_text *text, const ocl_formula *formula)
{
    int result = formula->link_count > 0 ? formula->input_count + formula->link_count - 1 : 0;
    const char *place = "output_at + get_global_id(0)";

    if (formula->output == RN_F16) {
        rn_text_append(text, "    vstore_half_rte((float)value%d, %s, output);\n", result, place);
    } else if (formula->output == RN_BOOL) {
        rn_text_append(text, "    output[%s] = value%d != 0;\n", place, result);
    } else if (formula->wide == RN_F32 && formula->output != RN_F32) {
        rn_text_append(text, "    output[%s] = truncate_to_%s(value%d);\n", place,
                       rn_dtype_wide(formula->output) == RN_U64 ? "unsigned" : "signed", result);
    } else {
        rn_text_append(text, "    output[%s] = value%d;\n", place, result);
    }
}

void ocl_append_formula(rn_text *text, const ocl_formula *formula)
{
    append_signature(text, formula);
    rn_text_append(text, "{\n");
    append_walk(text, formula);

    for (int i = 0; i < formula->input_count; i++) {
        if (formula->inputs[i] != RN_DTYPE_UNKNOWN) {
            append_load(text, formula, i);
        }
    }
    for (int i = 0; i < formula->link_count; i++) {
        append_link(text, formula, i);
    }

    append_store(text, formula);
    rn_text_append(text, "}\n");
}
