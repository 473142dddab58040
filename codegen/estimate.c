/* Counts tokens. The factors were fitted to GCC's output for eight models, and are within a fifth.
 */
#include "codegen/estimate.h"

typedef struct {
    double engine;
    double kernels; /* whose tiles are unrolled, and inlined many times */
} bytes_per_token;

static size_t count_tokens(const rn_selection *selection, const rn_piece *piece)
{
    const rn_declaration *declaration = &piece->declaration;
    const rn_token *end = piece->is_cut ? declaration->body : declaration->tokens.end;

    size_t count = 0;
    for (const rn_token *token = declaration->tokens.first; token < end; count++) {
        const rn_token *kept = rn_selection_skip(selection, piece, token);
        token = kept != token ? kept : token + 1;
    }
    return count;
}

size_t rn_estimate_code(const rn_selection *selection, const rn_frozen *frozen,
                        const rn_target *target)
{
    const bytes_per_token for_speed = {1.0, 4.3};
    const bytes_per_token for_size = {0.5, 3.0};
    const double with_narrow_pointers = 0.8;

    bytes_per_token factors = target->is_for_size ? for_size : for_speed;
    double size = (double)frozen->objects.size;
    size *= target->pointer_size < sizeof(uint64_t) ? with_narrow_pointers : 1;

    for (const rn_piece *piece = selection->selected; piece != NULL; piece = piece->next_selected) {
        double factor = piece->origin.text == 0 ? factors.engine : factors.kernels;
        size += factor * (double)count_tokens(selection, piece);
    }
    return (size_t)size;
}
