/* runnel devices: what --device can name. */
#include "cli/base/json.h"
#include "cli/base/table.h"
#include "cli/commands/command.h"
#include "loaders/data/failure.h"
#include "runnel/device.h"

#include <stdio.h>

#define BYTES_PER_GIBIBYTE 0x1p30

static void describe(cJSON *list, const rn_device *device)
{
    cJSON *description = json_append_object(list);
    cJSON_AddStringToObject(description, "name", rn_device_name(device));
    cJSON_AddStringToObject(description, "description", rn_device_description(device));
    cJSON_AddNumberToObject(description, "memory", (double)rn_device_memory_size(device));
}

static void print_table(const cJSON *list)
{
    text_table rows = {.alignment = "lrl"};
    for (const cJSON *row = list->child; row; row = row->next) {
        table_add(&rows, json_string(row, "name"));
        table_add_number(&rows, json_number(row, "memory") / BYTES_PER_GIBIBYTE, 1, " GiB");
        table_add(&rows, row == list->child ? "the default" : json_string(row, "description"));
    }
    table_finish(&rows);
}

/* A machine without OpenCL is no failure here, but its user may want to know what it lacks. */
static int list_devices(const cli_arguments *arguments)
{
    const rn_device *const *devices = NULL;
    size_t count = 0;
    if (!succeeded(rn_device_list(&devices, &count))) {
        fprintf(stderr, "runnel: %s\n", failure_message());
    }

    cJSON *list = cJSON_CreateArray();
    describe(list, NULL);
    for (size_t i = 0; i < count; i++) {
        describe(list, devices[i]);
    }

    if (arguments_have(arguments, FLAG_JSON)) {
        json_print(list);
    } else {
        print_table(list);
    }
    cJSON_Delete(list);
    return command_finish(true);
}

const cli_command command_devices = {
    .name = "devices",
    .summary = "List the devices that models can run on",
    .synopsis = "[--json]",
    .details =
        "It prints the name that --device takes, the memory, and what the driver calls it.\n",
    .grammar = {.takes_none = true, .flags = FLAG_LIST(FLAG_JSON)},
    .run = list_devices,
};
