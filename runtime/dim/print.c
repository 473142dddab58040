/* Formulas as text, such as `2*batch*seq + floor((time + 1) / 2) - 1`. */
#include "runtime/dim/poly.h"

#include <string.h>

static void append_operand(rn_text *text, rn_dim dim)
{
    bool is_simple = rn_dim_is_int(dim) || rn_dim_atom(dim) != NULL;

    rn_text_append(text, "%s", is_simple ? "" : "(");
    rn_text_append_dim(text, dim);
    rn_text_append(text, "%s", is_simple ? "" : ")");
}

static void append_atom(rn_text *text, const rn_atom *atom)
{
    static const char *const functions[] = {
        [RN_ATOM_MIN] = "min",
        [RN_ATOM_MAX] = "max",
        [RN_ATOM_BROADCAST] = "broadcast",
        [RN_ATOM_ROUNDING] = "rounding",
    };

    if (atom->kind == RN_ATOM_SYMBOL) {
        /* Exporters name axes things like "past + 1", which must not read as part of a formula. */
        rn_text_append(text, strpbrk(atom->name, "+-*/ ") != NULL ? "(%s)" : "%s", atom->name);
    } else if (atom->kind == RN_ATOM_FLOOR_DIV) {
        rn_text_append(text, "floor(");
        append_operand(text, atom->left);
        rn_text_append(text, " / ");
        append_operand(text, atom->right);
        rn_text_append(text, ")");
    } else {
        rn_text_append(text, "%s(", functions[atom->kind]);
        rn_text_append_dim(text, atom->left);
        rn_text_append(text, ", ");
        rn_text_append_dim(text, atom->right);
        rn_text_append(text, ")");
    }
}

static void append_term(rn_text *text, const rn_term *term, bool is_first)
{
    bool is_negative = term->coefficient < 0;
    uint64_t magnitude = is_negative ? -(uint64_t)term->coefficient : (uint64_t)term->coefficient;

    if (is_first) {
        rn_text_append(text, "%s", is_negative ? "-" : "");
    } else {
        rn_text_append(text, " %c ", is_negative ? '-' : '+');
    }

    bool has_number = magnitude != 1 || term->degree == 0;
    if (has_number) {
        rn_text_append(text, "%" PRIu64, magnitude);
    }
    for (int i = 0; i < term->degree; i++) {
        rn_text_append(text, "%s", has_number || i > 0 ? "*" : "");
        append_atom(text, term->factors[i]);
    }
}

void rn_text_append_dim(rn_text *text, rn_dim dim)
{
    const char *symbol = rn_dim_symbol_name(dim);
    if (symbol != NULL || rn_dim_is_opaque(dim)) {
        rn_text_append(text, "%s", symbol != NULL ? symbol : "?");
        return;
    }

    for (int i = 0; dim.sum != NULL && i < dim.sum->count; i++) {
        append_term(text, &dim.sum->terms[i], i == 0);
    }
    if (dim.constant != 0 || dim.sum == NULL) {
        append_term(text, &(rn_term){.coefficient = dim.constant}, dim.sum == NULL);
    }
}

size_t rn_dim_print(rn_dim dim, char *buffer, size_t capacity)
{
    rn_text text = rn_text_over(buffer, capacity);
    rn_text_append_dim(&text, dim);
    return text.length;
}
