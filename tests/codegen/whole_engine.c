/*
 * Prints all of the engine that a compiled model can hold, for the target that its argument names.
 * The other arguments are the operators to leave out, as the engine's source calls them.
 */
#include "codegen/constants.h"
#include "codegen/cuts.h"
#include "codegen/source/print.h"
#include "codegen/targets.h"
#include "codegen/texts.h"
#include "ops/registry.h"
#include "runtime/graph/op.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char drivers[] =
    "rn_fixed_open rn_fixed_run rn_sized_open rn_sized_run rn_sized_output_shape rn_streamed_open "
    "rn_streamed_set_input rn_stream_set_seed rn_stream_run_whole";

static bool is_among(const char *name, char *const *names)
{
    while (*names != NULL && strcmp(*names, name) != 0) {
        names++;
    }
    return *names != NULL;
}

static rn_status select_all(rn_selection *selection, const rn_target *target, char *const *left_out)
{
    char table[RN_LONGEST_NAME];
    snprintf(table, sizeof table, "rn_kernels_%s", target->table);
    RN_TRY(rn_cut_what_is_never_reached(selection));
    RN_TRY(rn_select_names_in(selection, table));
    RN_TRY(rn_select_names_in(selection, drivers));

    for (rn_op_id id = 1; id < RN_ID_COUNT; id++) {
        const char *symbol = rn_operator_symbol(rn_operator(id));
        if (rn_operator(id)->expand == NULL && !is_among(symbol, left_out)) {
            RN_TRY(rn_select_name(selection, rn_spelling_of(symbol)));
            RN_TRY(rn_selection_complete(selection));
        }
    }
    return RN_OK;
}

static void write_all(rn_text *text, const void *context)
{
    const rn_selection *selection = context;
    rn_text_append_selection(text, selection, "it", 0, selection->engine->text_count);
}

static rn_status print_engine(rn_arena *arena, char *const *arguments)
{
    const rn_target *target = NULL;
    rn_engine engine = {.arena = arena};
    rn_selection selection = {.engine = &engine};
    RN_TRY(rn_target_find(arguments[0], &target));
    RN_TRY(rn_target_read_engine(target, &engine));
    RN_TRY(select_all(&selection, target, arguments + 1));

    const char *source = rn_text_render(arena, write_all, &selection);
    return source != NULL && fputs(source, stdout) >= 0 ? RN_OK : RN_FAIL_MEMORY();
}

int main(int argc, char **argv)
{
    rn_arena arena = {0};
    rn_status status = argc > 1 ? print_engine(&arena, argv + 1) : RN_BAD_INPUT;
    rn_arena_release(&arena);

    fputs(status != RN_OK ? rn_last_error() : "", stderr);
    return status == RN_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
