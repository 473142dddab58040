/* runnel ops: lists all operators, or those that a build needs for some models. */
#include "cli/arguments/card.h"
#include "cli/arguments/settings.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/binding/inputs.h"
#include "cli/commands/command.h"
#include "cli/showing/operator_table.h"
#include "cli/showing/stream_view.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int list_all(const cli_arguments *arguments)
{
    cJSON *report = NULL;
    if (!json_operators_report(&report)) {
        return command_finish(false);
    }

    if (arguments_have(arguments, FLAG_JSON)) {
        json_print(report);
    } else {
        operator_table_print(json_member(report, "operators"));
    }
    cJSON_Delete(report);
    return EXIT_SUCCESS;
}

static void add_name(cJSON *names, const char *name)
{
    const cJSON *known = NULL;
    cJSON_ArrayForEach (known, names) {
        if (strcmp(known->valuestring, name) == 0) {
            return;
        }
    }
    cJSON_AddItemToArray(names, must_exist(cJSON_CreateString(name)));
}

/* A stream has a graph of its own, with operators that no whole run needs. */
static bool plan_stream(const cli_arguments *arguments, cli_runner *runner)
{
    input_settings inputs = settings_for_inputs(arguments);
    cJSON *description = NULL;
    bool ok = inputs_bind_files(&inputs, runner) &&
              stream_describe(&arguments->stream, runner, &description);
    cJSON_Delete(description);
    return ok;
}

static bool add_needs_of_load(const cli_arguments *arguments, bool optimizes, cJSON *names)
{
    model_settings settings = settings_for_model(arguments);
    settings.optimizes &= optimizes;

    cli_runner runner;
    cJSON *report = NULL;
    bool ok = runner_open(&settings, &runner) &&
              (!arguments_have(arguments, FLAG_AXIS) || plan_stream(arguments, &runner)) &&
              json_needs_report(runner.model, &report);

    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_member(report, "needed")) {
        add_name(names, name->valuestring);
    }

    cJSON_Delete(report);
    runner_close(&runner);
    return ok;
}

/* A graph that is only lowered can need operators that an optimized one does not. */
static bool add_needs(const cli_arguments *arguments, const char *path, cJSON *names)
{
    cli_arguments merged;
    bool ok = card_open(arguments, path, &merged) && add_needs_of_load(&merged, true, names) &&
              add_needs_of_load(&merged, false, names);

    card_close(&merged);
    return ok;
}

static void print_as_cmake_list(const cJSON *names)
{
    for (const cJSON *name = names->child; name; name = name->next) {
        printf("%s%s", name->valuestring, name->next ? ";" : "");
    }
    putchar('\n');
}

static int list_needed(const cli_arguments *arguments)
{
    cJSON *report = must_exist(cJSON_CreateObject());
    cJSON *names = must_exist(cJSON_AddArrayToObject(report, "needed"));

    bool ok = true;
    for (size_t i = 0; ok && i < arguments->operands.count; i++) {
        ok = add_needs(arguments, arguments->operands.items[i], names);
    }

    if (ok && arguments_have(arguments, FLAG_JSON)) {
        json_print(report);
    } else if (ok) {
        print_as_cmake_list(names);
    }
    cJSON_Delete(report);
    return command_finish(ok);
}

static int ops(const cli_arguments *arguments)
{
    return arguments->operands.count > 0 ? list_needed(arguments) : list_all(arguments);
}

const cli_command command_ops = {
    .name = "ops",
    .summary = "List the operators, or those that some models need",
    .synopsis = "[MODEL ...] [--axis AXIS] [--json]",
    .details = "The table gives the dtypes of each operator's first input, and --json of all.\n"
               "With models or cards, it prints the operators that a build must hold to run\n"
               "them, as CMake's option RUNNEL_OPERATORS takes them. For a model that will\n"
               "stream, give its --axis or its card.\n",
    .grammar = {.operand = "MODEL",
                .takes_many = true,
                .takes_none = true,
                .flags = FLAG_LIST(FLAG_INPUT, STREAM_FLAGS, FLAG_JSON)},
    .run = ops,
};
