/* runnel test: finds test cases, checks each, and counts the results. */
#include "cli/arguments/card.h"
#include "cli/arguments/command_line.h"
#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/checking/test_case.h"
#include "cli/commands/command.h"
#include "loaders/base/folder_names.h"
#include "loaders/data/os/identity.h"
#include "loaders/os/files.h"

#include <errno.h>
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
    int length = (int)(rn_path_last_part(path) - path);
    char *beside = length > 0 ? format_string("%.*s", length, path) : format_string(".");

    cli_arguments merged;
    bool ok = card_open(arguments, model, &merged) && command_line_check_needs(&merged);
    test_settings settings = {
        .model = settings_for_model(&merged),
        .streaming = &merged.stream,
        .verifies = arguments_have(&merged, FLAG_VERIFY),
    };
    ok = ok && test_case_check(&settings, is_card ? beside : path, verified);

    card_close(&merged);
    free(beside);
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

/* A folder that is being searched. Links may lead back to one. */
typedef struct open_folder {
    file_identity identity;
    const struct open_folder *outer;
} open_folder;

static bool is_open_further_out(const open_folder *folder)
{
    for (const open_folder *outer = folder->outer; outer; outer = outer->outer) {
        if (identity_compare(&outer->identity, &folder->identity) == 0) {
            return true;
        }
    }
    return false;
}

static void visit(const cli_arguments *arguments, const char *path, const open_folder *outer,
                  case_tally *tally);

/* False sets errno. */
static bool search(const cli_arguments *arguments, const char *path, const open_folder *outer,
                   case_tally *tally)
{
    open_folder folder = {.outer = outer};
    TRY(identify_path(path, &folder.identity));
    if (is_open_further_out(&folder)) {
        return true;
    }

    folder_names list;
    TRY(rn_folder_names_read(path, &list));

    const char *slash = *rn_path_last_part(path) != '\0' ? "/" : "";
    for (size_t i = 0; i < list.count && !ferror(stdout); i++) {
        char *inner = format_string("%s%s%s", path, slash, list.names[i]);
        visit(arguments, inner, &folder, tally);
        free(inner);
    }
    rn_folder_names_free(&list);
    return true;
}

/* `outer` is NULL for what the command line names. */
static void visit(const cli_arguments *arguments, const char *path, const open_folder *outer,
                  case_tally *tally)
{
    path_target target = rn_path_target(path);
    bool ok = target != PATH_TO_NOTHING || rn_path_is_listed(path);

    if (target == PATH_TO_FOLDER && !test_case_is_in(path)) {
        ok = search(arguments, path, outer, tally);
    } else if (target == PATH_TO_FOLDER ||
               (target == PATH_TO_FILE && !outer && rn_path_is_card(path))) {
        check_case(arguments, path, tally);
    }

    if (!ok) {
        failure_set("%s", strerror(errno));
        count_failure(path, tally);
    }

    /* A long run shows its progress even through a pipe. */
    fflush(stdout);
}

static void check_folder(const cli_arguments *arguments, const char *folder, case_tally *tally)
{
    size_t counted = tally->passed + tally->failed;
    visit(arguments, folder, NULL, tally);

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
            .flags = FLAG_LIST(FLAG_VERIFY, STREAM_FLAGS, FLAG_CHUNK, FLAG_TIME_LIMIT),
            .exclusive = FLAG_LIST(FLAG_VERIFY, FLAG_NO_OPTIMIZE),
        },
    .run = test,
};
