/* Graphs and profiles as JSON. */
#include "runtime/exec/report.h"

#include "runtime/exec/model.h"
#include "runtime/os/cpu.h"

static const char *separator(size_t index)
{
    return index > 0 ? "," : "";
}

static const char *json_bool(bool value)
{
    return value ? "true" : "false";
}

static void append_dim(rn_text *text, rn_dim dim)
{
    char formula[512];
    rn_dim_print(dim, formula, sizeof formula);

    if (rn_dim_is_int(dim)) {
        rn_text_append(text, "%s", formula);
    } else {
        rn_text_append_json(text, formula);
    }
}

static void append_value(rn_text *text, const rn_value *value, const char *name)
{
    const rn_fact *fact = &value->fact;
    bool is_constant = fact->data != NULL || (value->producer == NULL && fact->values != NULL);

    rn_text_append(text, "{\"id\":%d,\"name\":", value->id);
    rn_text_append_json(text, name != NULL ? name : "");
    rn_text_append(text, ",\"dtype\":\"%s\",\"constant\":%s,\"shape\":", rn_dtype_name(fact->dtype),
                   json_bool(is_constant));

    if (fact->rank == RN_RANK_UNKNOWN) {
        rn_text_append(text, "null}");
        return;
    }

    rn_text_append(text, "[");
    for (int axis = 0; axis < fact->rank; axis++) {
        rn_text_append(text, "%s", separator((size_t)axis));
        append_dim(text, fact->shape[axis]);
    }
    rn_text_append(text, "]}");
}

/* `ports`, unless NULL, names the values: an output may have come to be another value. */
static void append_values(rn_text *text, const char *key, rn_value *const *values, int count,
                          const rn_port *ports)
{
    rn_text_append(text, "\"%s\":[", key);
    for (int i = 0; i < count; i++) {
        rn_text_append(text, "%s", separator((size_t)i));
        if (values[i] == NULL) {
            rn_text_append(text, "null");
        } else {
            append_value(text, values[i], ports != NULL ? ports[i].name : values[i]->name);
        }
    }
    rn_text_append(text, "],");
}

static void append_name_and_op(rn_text *text, const char *name, const char *op)
{
    rn_text_append(text, "\"name\":");
    rn_text_append_json(text, name);
    rn_text_append(text, ",\"op\":");
    rn_text_append_json(text, op);
}

static void append_graph(rn_text *text, const rn_graph *graph, const rn_port *outputs)
{
    rn_text_append(text, "{");
    append_values(text, "inputs", graph->inputs, graph->input_count, NULL);
    append_values(text, "outputs", graph->sink->inputs, graph->sink->input_count, outputs);

    rn_text_append(text, "\"nodes\":[");
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        bool does_no_work = node->op->run == NULL || rn_node_is_settled(node);

        rn_text_append(text, "%s{", separator((size_t)node->id));
        append_name_and_op(text, rn_node_label(node), node->op->name);
        rn_text_append(text, ",\"view\":%s,", json_bool(does_no_work));
        append_values(text, "inputs", node->inputs, rn_node_use_count(node), NULL);
        append_values(text, "outputs", node->outputs, node->output_count, NULL);

        const rn_note *reason = rn_note_find(node->notes, &rn_note_stays_on_cpu);
        if (reason != NULL) {
            rn_text_append(text, "\"cpu_reason\":");
            rn_text_append_json(text, reason->data.pointer);
            rn_text_append(text, ",");
        }

        bool is_region = RN_HAS_DEVICES && node->op == &rn_region_op;
        rn_text_append(text, "%s\"bodies\":[", is_region ? "\"region\":true," : "");
        if (is_region) {
            append_graph(text, ((const rn_region_params *)node->params)->body, NULL);
        }
        for (int i = 0; i < node->body_count; i++) {
            rn_text_append(text, "%s", separator((size_t)i));
            append_graph(text, node->bodies[i], NULL);
        }
        rn_text_append(text, "]}");
    }
    rn_text_append(text, "]}");
}

static void append_tallies(rn_text *text, const char *key, const rn_tally *first)
{
    rn_text_append(text, "\"%s\":{", key);
    for (const rn_tally *tally = first; tally != NULL; tally = tally->next) {
        rn_text_append_json(text, tally->name);
        rn_text_append(text, ":%" PRId64 "%s", tally->number, tally->next != NULL ? "," : "");
    }
    rn_text_append(text, "},");
}

size_t rn_model_operators_report(const rn_model *model, char *buffer, size_t capacity)
{
    const rn_registry *operators = &model->machine.operators;
    rn_text text = rn_text_over(buffer, capacity);
    const char *separator = "";

    /* Another thread may be adding to them, as it builds a variant. */
    rn_lock *lock = &((rn_model *)model)->variants_lock;
    rn_lock_take(lock);

    rn_text_append(&text, "{\"needed\":[");
    for (rn_op_id id = RN_NO_ID + 1; id < operators->count; id++) {
        const rn_registry_entry *entry = &operators->entries[id];
        if (model->needs_operator[id] && entry->op != NULL) {
            rn_text_append(&text, "%s\"%s%s%s\"", separator, entry->domain,
                           entry->domain[0] != '\0' ? "." : "", entry->name);
            separator = ",";
        }
    }
    rn_text_append(&text, "]}");

    rn_lock_give_back(lock);
    return text.length;
}

size_t rn_model_report(const rn_model *model, char *buffer, size_t capacity)
{
    rn_text text = rn_text_over(buffer, capacity);

    rn_text_append(&text, "{\"nodes\":%zu,\"isa\":\"%s\",", model->source_node_count,
                   rn_isa_name(model->isa));
    append_tallies(&text, "opsets", model->opsets);
    append_tallies(&text, "rules", model->rule_firings);

    rn_text_append(&text,
                   "\"device\":{\"name\":\"%s\",\"description\":", rn_device_name(model->device));
    rn_text_append_json(&text, rn_device_description(model->device));

    rn_text_append(&text, "},\"graph\":");
    append_graph(&text, model->main->graph, model->outputs);
    rn_text_append(&text, "}");
    return text.length;
}

static void append_timing(rn_text *text, size_t *count, const rn_device_timing *timing,
                          int64_t start_ns)
{
    rn_text_append(text, "%s{", separator((*count)++));
    append_name_and_op(text, timing->name, timing->op);
    rn_text_append(text, ",\"start_ns\":%" PRId64 ",\"duration_ns\":%" PRId64 ",\"flops\":%.0f}",
                   start_ns + timing->start_ns, timing->duration_ns, timing->flops);
}

void rn_text_append_profile(rn_text *text, const rn_executor *executor)
{
    size_t count = 0;
    rn_text_append(text, "{\"nodes\":[");

    for (size_t i = 0; executor != NULL && i < executor->schedule_length; i++) {
        const rn_task *task = executor->schedule[i];
        int64_t start_ns = task->start_ns - executor->schedule[0]->start_ns;

        for (size_t j = 0; task->runner != NULL && j < task->runner->timing_count; j++) {
            append_timing(text, &count, &task->runner->timings[j], start_ns);
        }
        if (task->runner == NULL) {
            rn_device_timing own = {rn_node_label(task->node), task->node->op->name,
                                    .duration_ns = task->duration_ns, .flops = task->step.flops};
            append_timing(text, &count, &own, start_ns);
        }
    }
    rn_text_append(text, "]}");
}
