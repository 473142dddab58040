/* Counts what runs on a device and what on the CPU, and why. */
#include "cli/showing/device_view.h"

#include "cli/base/table.h"
#include "cli/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void count_reason(cJSON *reasons, const char *op, const char *reason)
{
    cJSON *row = reasons->child;
    while (row && (strcmp(json_string(row, "op"), op) != 0 ||
                   strcmp(json_string(row, "reason"), reason) != 0)) {
        row = row->next;
    }

    if (!row) {
        row = json_append_object(reasons);
        cJSON_AddStringToObject(row, "op", op);
        cJSON_AddStringToObject(row, "reason", reason);
    }
    json_accumulate(row, "count", 1);
}

/* `counter` is the member that this graph's nodes add to. */
static void count_nodes(const cJSON *graph, const char *counter, cJSON *description)
{
    const cJSON *nodes = json_member(graph, "nodes");
    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, nodes) {
        bool is_region = cJSON_IsTrue(json_member(node, "region"));
        bool does_work = !cJSON_IsTrue(json_member(node, "view"));
        json_accumulate(description, is_region ? "regions" : counter, does_work);

        if (does_work && json_member(node, "cpu_reason")) {
            count_reason(json_member(description, "reasons"), json_string(node, "op"),
                         json_string(node, "cpu_reason"));
        }

        const cJSON *bodies = json_member(node, "bodies");
        const cJSON *body = NULL;
        cJSON_ArrayForEach (body, bodies) {
            count_nodes(body, is_region ? "nodes" : counter, description);
        }
    }
}

static double count_of(const cJSON *row)
{
    return json_number(row, "count");
}

cJSON *device_describe(const cJSON *report)
{
    cJSON *description = cJSON_Duplicate(json_member(report, "device"), true);
    cJSON_AddNumberToObject(description, "regions", 0);
    cJSON_AddNumberToObject(description, "nodes", 0);
    cJSON_AddNumberToObject(description, "cpu_nodes", 0);
    cJSON *reasons = cJSON_AddArrayToObject(description, "reasons");

    count_nodes(json_member(report, "graph"), "cpu_nodes", description);
    json_sort(reasons, count_of);
    return description;
}

void device_print_description(const cJSON *description)
{
    if (strcmp(json_string(description, "name"), "cpu") == 0) {
        return;
    }

    char *title = text_escape(json_string(description, "description"));
    double regions = json_number(description, "regions");
    printf("\nDevice\n  %s, %s\n", json_string(description, "name"), title);
    printf("  Nodes: %.0f there, in %.0f region%s, and %.0f on the CPU\n",
           json_number(description, "nodes"), regions, regions == 1 ? "" : "s",
           json_number(description, "cpu_nodes"));
    free(title);

    const cJSON *first = json_member(description, "reasons")->child;
    if (first) {
        puts("\nWhy nodes stay on the CPU");
    }

    text_table rows = {.alignment = "lrl"};
    for (const cJSON *row = first; row; row = row->next) {
        table_add(&rows, json_string(row, "op"));
        table_add_number(&rows, count_of(row), 0, "");
        table_add(&rows, json_string(row, "reason"));
    }
    table_finish(&rows);
}
