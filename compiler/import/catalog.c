/* The operators that files may use, as JSON. */
#include "compiler/import/upgrade.h"
#include "ops/registry.h"
#include "runnel/inspect.h"

#include <string.h>

static void append_dtypes(rn_text *text, rn_dtype_set dtypes)
{
    const char *separator = "";

    rn_text_append(text, "[");
    for (; dtypes != 0; dtypes &= dtypes - 1) {
        rn_text_append(text, "%s\"%s\"", separator,
                       rn_dtype_name((rn_dtype)__builtin_ctzll(dtypes)));
        separator = ",";
    }
    rn_text_append(text, "]");
}

static void append_operator(rn_text *text, const rn_op *op, const char *domain, const char *name,
                            int first_opset)
{
    rn_text_append(text, "{\"domain\":\"%s\",\"name\":\"%s\",\"opsets\":[%d,%d],\"inputs\":[",
                   domain, name, first_opset, rn_latest_opset(domain));

    int count = op->inputs != NULL ? op->input_count : 1;
    for (int i = 0; i < count && (rn_op_input(op, i)->flags & RN_FUSED) == 0; i++) {
        rn_text_append(text, "%s", i > 0 ? "," : "");
        append_dtypes(text, rn_op_input(op, i)->dtypes);
    }
    rn_text_append(text, "]}");
}

size_t rn_operators_report(char *buffer, size_t capacity)
{
    rn_text text = rn_text_over(buffer, capacity);
    const char *separator = "";

    rn_text_append(&text, "{\"operators\":[");
    for (rn_op_id id = 0; id < rn_operators.count; id++) {
        const rn_op *op = rn_operator(id);
        if (op != NULL && strcmp(rn_operators.entries[id].domain, RN_PRIVATE_DOMAIN) != 0) {
            rn_text_append(&text, "%s", separator);
            append_operator(&text, op, rn_operators.entries[id].domain, op->name,
                            RN_MAX(op->first_opset, 1));
            separator = ",";
        }
    }

    for (const rn_retired_op *retired = rn_retired_ops; retired->name != NULL; retired++) {
        const rn_op *successor = rn_operator(retired->successor);
        if (successor != NULL) {
            rn_text_append(&text, ",");
            append_operator(&text, successor, retired->domain, retired->name, retired->first_opset);
        }
    }
    rn_text_append(&text, "]}");
    return text.length;
}
