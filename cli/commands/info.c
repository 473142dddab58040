/* runnel info: what a model takes and gives, and what the optimizer made of it. */
#include "cli/arguments/settings.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/base/table.h"
#include "cli/base/text.h"
#include "cli/binding/inputs.h"
#include "cli/commands/command.h"
#include "cli/running/runner.h"
#include "cli/showing/device_view.h"
#include "cli/showing/draft.h"
#include "cli/showing/graph_view.h"
#include "cli/showing/stream_view.h"
#include "loaders/data/file.h"
#include "runnel/cache.h"
#include "runnel/device.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const cache_uses[] = {
    [RN_CACHE_OFF] = "off",         [RN_CACHE_HIT] = "hit",       [RN_CACHE_WRITTEN] = "written",
    [RN_CACHE_REFUSED] = "refused", [RN_CACHE_FAILED] = "failed",
};

static cJSON *describe_dim(rn_dim dim)
{
    int64_t size = 0;
    if (rn_dim_get_int(dim, &size)) {
        return cJSON_CreateNumber((double)size);
    }

    size_t capacity = rn_dim_print(dim, NULL, 0) + 1;
    char *formula = allocate_array(capacity, 1);
    rn_dim_print(dim, formula, capacity);

    cJSON *description = cJSON_CreateString(formula);
    free(formula);
    return description;
}

static cJSON *describe_ports(const rn_model *model, port_getter *get_port)
{
    cJSON *ports = cJSON_CreateArray();

    const rn_port *port = NULL;
    for (size_t i = 0; (port = get_port(model, i)); i++) {
        cJSON *shape = rn_port_rank(port) < 0 ? cJSON_CreateNull() : cJSON_CreateArray();
        for (int axis = 0; axis < rn_port_rank(port); axis++) {
            cJSON_AddItemToArray(shape, describe_dim(rn_port_dim(port, axis)));
        }

        cJSON *description = json_append_object(ports);
        cJSON_AddStringToObject(description, "name", rn_port_name(port));
        cJSON_AddStringToObject(description, "dtype", rn_port_type_text(port));
        cJSON_AddItemToObject(description, "shape", shape);
    }
    return ports;
}

static cJSON *describe_metadata(const rn_model *model)
{
    cJSON *metadata = cJSON_CreateObject();

    for (size_t i = 0; i < rn_model_metadata_count(model); i++) {
        const char *key = rn_model_metadata_key(model, i);
        cJSON_AddStringToObject(metadata, key, rn_model_metadata(model, key));
    }
    return metadata;
}

/* Counts the nodes that do work, those of subgraphs too, by operator. Returns their total. */
static int count_operators(const cJSON *graph, cJSON *counts)
{
    int total = 0;

    const cJSON *nodes = json_member(graph, "nodes");
    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, nodes) {
        if (!cJSON_IsTrue(json_member(node, "view")) &&
            !cJSON_IsTrue(json_member(node, "region"))) {
            json_accumulate(counts, json_string(node, "op"), 1);
            total++;
        }

        const cJSON *bodies = json_member(node, "bodies");
        const cJSON *body = NULL;
        cJSON_ArrayForEach (body, bodies) {
            total += count_operators(body, counts);
        }
    }
    return total;
}

static double count_of(const cJSON *member)
{
    return member->valuedouble;
}

/* The summary that --json prints. It takes members out of `report`. */
static cJSON *summarize(const rn_model *model, cJSON *report)
{
    cJSON *operators = cJSON_CreateObject();
    int working_nodes = count_operators(json_member(report, "graph"), operators);
    json_sort(operators, count_of);

    cJSON *rules = cJSON_DetachItemFromObject(report, "rules");
    json_sort(rules, count_of);

    cJSON *summary = cJSON_CreateObject();
    cJSON_AddItemToObject(summary, "inputs", describe_ports(model, rn_model_input));
    cJSON_AddItemToObject(summary, "outputs", describe_ports(model, rn_model_output));
    cJSON_AddNumberToObject(summary, "nodes", json_number(report, "nodes"));
    cJSON_AddNumberToObject(summary, "optimized_nodes", working_nodes);
    cJSON_AddItemToObject(summary, "optimized_ops", operators);
    cJSON_AddItemToObject(summary, "rules", rules);
    cJSON_AddItemToObject(summary, "opsets", cJSON_DetachItemFromObject(report, "opsets"));
    cJSON_AddStringToObject(summary, "isa", json_string(report, "isa"));
    cJSON_AddItemToObject(summary, "device", device_describe(report));
    cJSON_AddStringToObject(summary, "cache", cache_uses[rn_model_cache_use(model)]);
    cJSON_AddItemToObject(summary, "metadata", describe_metadata(model));
    cJSON_AddItemToObject(summary, "stream", cJSON_DetachItemFromObject(report, "stream"));
    return summary;
}

static void print_ports(const char *title, const rn_model *model, port_getter *get_port)
{
    puts(title);

    text_table rows = {.alignment = "lll"};
    const rn_port *port = NULL;
    for (size_t i = 0; (port = get_port(model, i)); i++) {
        table_add(&rows, rn_port_name(port));
        table_add(&rows, rn_port_type_text(port));
        table_add(&rows, rn_port_shape_text(port));
    }
    table_finish(&rows);
}

static bool is_worth_printing(const cJSON *member)
{
    return member && (cJSON_IsString(member) || member->valuedouble != 0);
}

/* Prints an object of strings, or of numbers as far as the first zero. */
static void print_members(const char *title, const cJSON *object)
{
    if (!is_worth_printing(object->child)) {
        return;
    }
    printf("\n%s\n", title);

    text_table rows = {.alignment = cJSON_IsNumber(object->child) ? "lr" : "ll"};
    for (const cJSON *member = object->child; is_worth_printing(member); member = member->next) {
        table_add(&rows, member->string);
        if (cJSON_IsNumber(member)) {
            table_add_number(&rows, member->valuedouble, 0, "");
        } else {
            table_add(&rows, member->valuestring);
        }
    }
    table_finish(&rows);
}

static void print_summary(const rn_model *model, const cJSON *summary)
{
    print_ports("Inputs", model, rn_model_input);
    print_ports("\nOutputs", model, rn_model_output);
    print_members("Metadata", json_member(summary, "metadata"));
    print_members("Opsets", json_member(summary, "opsets"));

    printf("\nNodes\n  %.0f in the file, %.0f that do work once loaded (%s kernels)\n",
           json_number(summary, "nodes"), json_number(summary, "optimized_nodes"),
           json_string(summary, "isa"));
    print_members("Operators that do work", json_member(summary, "optimized_ops"));
    device_print_description(json_member(summary, "device"));

    if (json_member(summary, "stream")) {
        stream_print_description(json_member(summary, "stream"));
    }
}

static void print_report(const cli_arguments *arguments, const rn_model *model, cJSON *report)
{
    cJSON *summary = summarize(model, report);
    cJSON *graph = json_member(report, "graph");
    bool lists_graph = arguments_have(arguments, FLAG_OPTIMIZED);

    if (arguments_have(arguments, FLAG_DOT)) {
        graph_print_dot(graph);
    } else if (arguments_have(arguments, FLAG_JSON)) {
        if (lists_graph) {
            cJSON_AddItemReferenceToObject(summary, "graph", graph);
        }
        json_print(summary);
    } else {
        print_summary(model, summary);
        if (lists_graph) {
            print_members("Rewrite rules that fired", json_member(summary, "rules"));
            puts("\nGraph");
            graph_print_listing(graph);
        }
    }

    cJSON_Delete(summary);
}

static bool add_stream(const cli_arguments *arguments, cli_runner *runner, cJSON *report)
{
    if (rn_model_device(runner->model) != NULL) {
        PRINT_NOTE("streams run only on the CPU, so this model has none to describe");
        return true;
    }

    input_settings inputs = settings_for_inputs(arguments);
    cJSON *description = NULL;
    bool ok = inputs_bind_files(&inputs, runner) &&
              stream_describe(&arguments->stream, runner, &description);
    cJSON_AddItemToObject(report, "stream", description);
    return ok;
}

static int info(const cli_arguments *arguments)
{
    const char *path = arguments->operands.items[0];
    if (arguments_have(arguments, FLAG_CARD) && file_is_folder(path)) {
        return command_finish(draft_print_folder(path, arguments->variant));
    }

    model_settings model = settings_for_model(arguments);
    cli_runner runner;
    cJSON *report = NULL;
    bool ok = runner_open(&model, &runner) && json_model_report(runner.model, &report) &&
              (!arguments_have(arguments, FLAG_AXIS) || add_stream(arguments, &runner, report));
    if (ok && arguments_have(arguments, FLAG_CARD)) {
        draft_print(&arguments->stream, &runner);
    } else if (ok) {
        print_report(arguments, runner.model, report);
    }

    cJSON_Delete(report);
    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_info = {
    .name = "info",
    .summary = "Describe a model's inputs, outputs and graph",
    .synopsis = "MODEL [--axis AXIS] [--optimized] [--dot | --json | --card]",
    .details = "Output shapes are inferred, as formulas of the input symbols. With --axis it\n"
               "tells how the model streams, or what prevents it; static inputs are zeros unless\n"
               "-i gives them.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags =
                FLAG_LIST(FLAG_INPUT, STREAM_FLAGS, FLAG_OPTIMIZED, FLAG_DOT, FLAG_JSON, FLAG_CARD),
            .exclusive = FLAG_LIST(FLAG_DOT, FLAG_JSON, FLAG_CARD),
        },
    .run = info,
};
