/* Parses Einsum's equation. */
#include "ops/linalg/einsum.h"

#include <string.h>

enum {
    ALPHABET = 26
};

_Static_assert(RN_EINSUM_LABELS <= 64, "a set of labels is one word");

/* A term as it is written. */
typedef struct {
    rn_einsum_term letters;
    int ellipsis_at; /* how many letters precede it, or -1 */
} written_term;

rn_label_set rn_einsum_labels(const rn_einsum_term *term)
{
    rn_label_set labels = 0;
    for (int axis = 0; axis < term->rank; axis++) {
        labels |= rn_label(term->labels[axis]);
    }
    return labels;
}

static int label_of(char letter)
{
    if (letter >= 'A' && letter <= 'Z') {
        return letter - 'A';
    }
    return letter >= 'a' && letter <= 'z' ? letter - 'a' + ALPHABET : -1;
}

/* Reads up to a comma, an arrow or the end. */
static rn_status read_term(const char **text, written_term *term)
{
    *term = (written_term){.ellipsis_at = -1};

    while (**text != '\0' && **text != ',' && strncmp(*text, "->", 2) != 0) {
        int label = label_of(**text);
        if (label >= 0 && term->letters.rank < RN_MAX_RANK) {
            term->letters.labels[term->letters.rank++] = (uint8_t)label;
        } else if (label >= 0) {
            return RN_FAIL(RN_LIMIT, "a term has more than %d axes", RN_MAX_RANK);
        } else if (strncmp(*text, "...", 3) == 0 && term->ellipsis_at < 0) {
            term->ellipsis_at = term->letters.rank;
            *text += 2;
        } else if (**text != ' ') {
            return RN_FAIL(RN_INVALID_MODEL, "a term may hold only letters and one \"...\"");
        }
        ++*text;
    }
    return RN_OK;
}

/* Puts `width` axes in place of the ellipsis. */
static rn_status expand(const written_term *written, int width, rn_einsum_term *term)
{
    if (written->letters.rank + width > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "a term has more than %d axes", RN_MAX_RANK);
    }

    *term = (rn_einsum_term){0};
    for (int i = 0; i <= written->letters.rank; i++) {
        for (int left = width; i == written->ellipsis_at && left > 0; left--) {
            term->labels[term->rank++] = (uint8_t)(RN_EINSUM_LABELS - left);
        }
        if (i < written->letters.rank) {
            term->labels[term->rank++] = written->letters.labels[i];
        }
    }
    return RN_OK;
}

static rn_status read_inputs(const char **text, const int *ranks, int count, rn_einsum_terms *terms)
{
    for (int i = 0; i < count; i++) {
        written_term written;
        RN_TRY(read_term(text, &written));
        if ((**text == ',') != (i + 1 < count)) {
            return RN_FAIL(RN_INVALID_MODEL, "there must be a term for each of the %d operands",
                           count);
        }
        *text += **text == ',';

        int width = ranks[i] - written.letters.rank;
        if (width < 0 || (width > 0 && written.ellipsis_at < 0)) {
            return RN_FAIL(RN_INVALID_MODEL, "term %d has %d letters, but its operand has rank %d",
                           i, written.letters.rank, ranks[i]);
        }
        RN_TRY(expand(&written, width, &terms->inputs[i]));
    }
    return RN_OK;
}

/* Without an arrow, the output has the ellipsis and then the letters that stand once, in order. */
static rn_status imply_output(rn_label_set single, written_term *written)
{
    *written = (written_term){.ellipsis_at = 0};

    for (int label = 0; label < RN_EINSUM_LETTERS; label++) {
        if ((single & rn_label(label)) == 0) {
            continue;
        }
        if (written->letters.rank == RN_MAX_RANK) {
            return RN_FAIL(RN_LIMIT, "the output has more than %d axes", RN_MAX_RANK);
        }
        written->letters.labels[written->letters.rank++] = (uint8_t)label;
    }
    return RN_OK;
}

static rn_status read_output(const char *text, int count, rn_einsum_terms *terms)
{
    rn_label_set used = 0;
    rn_label_set repeated = 0;
    for (const rn_einsum_term *term = terms->inputs; term < terms->inputs + count; term++) {
        for (int axis = 0; axis < term->rank; axis++) {
            repeated |= used & rn_label(term->labels[axis]);
            used |= rn_label(term->labels[axis]);
        }
    }

    written_term written;
    if (*text == '\0') {
        RN_TRY(imply_output(used & ~repeated, &written));
    } else {
        text += strlen("->");
        RN_TRY(read_term(&text, &written));
    }

    int width = written.ellipsis_at >= 0 ? __builtin_popcountll(used >> RN_EINSUM_LETTERS) : 0;
    RN_TRY(expand(&written, width, &terms->output));

    rn_label_set kept = rn_einsum_labels(&terms->output);
    if (*text != '\0' || (kept & ~used) != 0 || __builtin_popcountll(kept) != terms->output.rank) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "the output must be one term, of distinct letters that the inputs have");
    }
    return RN_OK;
}

rn_status rn_einsum_parse(const rn_einsum_params *params, const int *ranks, int count,
                          rn_einsum_terms *terms)
{
    if (params->equation == NULL) {
        *terms = params->terms;
        return RN_OK;
    }
    if (params->equation->count != 1) {
        return RN_FAIL(RN_INVALID_MODEL, "attribute \"equation\" must be one string");
    }

    const char *equation = params->equation->strings[0].bytes;
    const char *text = equation;
    rn_status status = read_inputs(&text, ranks, count, terms);
    if (status == RN_OK) {
        status = read_output(text, count, terms);
    }
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "equation \"%s\"", equation);
}
