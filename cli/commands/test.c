/* runnel test: finds test cases, checks each, and counts the results. */
#include "cli/arguments/card.h"
#include "cli/arguments/command_line.h"
#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/checking/test_case.h"
#include "cli/commands/command.h"

#include <errno.h>
#include <fts.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t passed;
    size_t failed;
} case_tally;

static void count_failure(const char *path, case_tally *tally)
{
    print_line(stdout, "FAIL %s: %s", path, failure_message());
    tally->failed++;
}

/* `path` is a case's folder, or a card whose data sets lie beside it. */
static bool open_and_check(const cli_arguments *arguments, const char *path, size_t *verified)
{
    bool is_card = !test_case_is_in(path);
    char *model = format_string(is_card ? "%s" : "%s/model.onnx", path);
    char *copy = must_exist(strdup(path));

    cli_arguments merged;
    bool ok = card_open(arguments, model, &merged) && command_line_check_needs(&merged);
    test_settings settings = {
        .model = settings_for_model(&merged),
        .streaming = &merged.stream,
        .verifies = arguments_have(&merged, FLAG_VERIFY),
    };
    ok = ok && test_case_check(&settings, is_card ? dirname(copy) : path, verified);

    card_close(&merged);
    free(copy);
    free(model);
    return ok;
}

static void check_case(const cli_arguments *arguments, const char *folder, case_tally *tally)
{
    size_t verified = 0;
    if (!open_and_check(arguments, folder, &verified)) {
        count_failure(folder, tally);
        return;
    }

    if (arguments_have(arguments, FLAG_VERIFY)) {
        print_line(stdout, "ok   %s (values compared: %zu)", folder, verified);
    } else {
        print_line(stdout, "ok   %s", folder);
    }
    tally->passed++;
}

static void visit(const cli_arguments *arguments, FTS *walk, FTSENT *entry, case_tally *tally)
{
    bool is_root = entry->fts_level == FTS_ROOTLEVEL;

    if (!is_root && entry->fts_name[0] == '.') {
        fts_set(walk, entry, FTS_SKIP);
    } else if (entry->fts_info == FTS_D && test_case_is_in(entry->fts_path)) {
        fts_set(walk, entry, FTS_SKIP);
        check_case(arguments, entry->fts_path, tally);
    } else if (is_root && entry->fts_info == FTS_F && rn_path_is_card(entry->fts_path)) {
        check_case(arguments, entry->fts_path, tally);
    } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS) {
        failure_set("%s", strerror(entry->fts_errno));
        count_failure(entry->fts_path, tally);
    }

    /* A long run shows its progress even through a pipe. */
    fflush(stdout);
}

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static void check_folder(const cli_arguments *arguments, const char *folder, case_tally *tally)
{
    char *const roots[] = {(char *)folder, NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL, by_name);
    if (!walk) {
        failure_set("%s", strerror(errno));
        count_failure(folder, tally);
        return;
    }

    size_t counted = tally->passed + tally->failed;
    for (FTSENT *entry = fts_read(walk); entry && !ferror(stdout); entry = fts_read(walk)) {
        visit(arguments, walk, entry, tally);
    }
    fts_close(walk);

    if (tally->passed + tally->failed == counted && !ferror(stdout)) {
        failure_set("no case was found; a case is a folder with model.onnx and test_data_set_0");
        count_failure(folder, tally);
    }
}

static int test(const cli_arguments *arguments)
{
    case_tally tally = {0};
    for (size_t i = 0; i < arguments->operands.count; i++) {
        check_folder(arguments, arguments->operands.items[i], &tally);
    }

    printf("%zu passed, %zu failed\n", tally.passed, tally.failed);
    return tally.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const cli_command command_test = {
    .name = "test",
    .summary = "Check models against reference outputs",
    .synopsis = "DIR ... [--verify | --axis AXIS --chunk N]",
    .details = "Each DIR is a case, or a folder of them. A case holds model.onnx and\n"
               "test_data_set_N/{input,output}_N.pb. Its data.json may set \"rtol\" and \"atol\",\n"
               "which are otherwise 1e-3 and 1e-7. Integers must match exactly. With --axis,\n"
               "each data set is streamed. A .yaml card in place of DIR is tested on the data\n"
               "sets beside it.\n",
    .grammar =
        {
            .operand = "DIR",
            .takes_many = true,
            .flags = FLAG_BIT(FLAG_VERIFY) | STREAM_FLAGS | FLAG_BIT(FLAG_CHUNK) |
                     FLAG_BIT(FLAG_TIME_LIMIT),
            .exclusive = FLAG_BIT(FLAG_VERIFY) | FLAG_BIT(FLAG_NO_OPTIMIZE),
        },
    .run = test,
};
