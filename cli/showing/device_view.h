/* What a model's report says of its device. */
#ifndef CLI_SHOWING_DEVICE_VIEW_H
#define CLI_SHOWING_DEVICE_VIEW_H

#include "cli/base/json.h"

/*
 * {"name", "description", "regions", "nodes", "cpu_nodes", "reasons": [{"op", "reason", "count"}]},
 * for the caller to delete. It counts only the nodes that do work.
 */
cJSON *device_describe(const cJSON *report);

/* Prints nothing for the CPU. */
void device_print_description(const cJSON *description);

#endif
