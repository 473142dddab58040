/* Asks the library about a stream, for `info --axis`. */
#include "cli/showing/stream_view.h"

#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/table.h"
#include "cli/base/text.h"
#include "cli/running/stream_setup.h"

#include <stdlib.h>

static cJSON *describe_numbers(const int64_t *numbers, int count)
{
    cJSON *array = cJSON_CreateArray();
    for (int i = 0; i < count; i++) {
        cJSON_AddItemToArray(array, cJSON_CreateNumber((double)numbers[i]));
    }
    return array;
}

static cJSON *describe_lookahead(int64_t frames)
{
    return frames < 0 ? cJSON_CreateNull() : cJSON_CreateNumber((double)frames);
}

static void describe_output(const rn_stream *stream, size_t output, const char *name,
                            cJSON *description)
{
    const rn_tensor *frame = rn_stream_output_frame(stream, output);
    if (!frame || json_member(json_member(description, "frames"), name)) {
        return;
    }

    int64_t rate[2];
    rn_stream_output_rate(stream, output, &rate[0], &rate[1]);

    cJSON_AddItemToObject(json_member(description, "lookahead"), name,
                          describe_lookahead(rn_stream_output_lookahead(stream, output)));
    cJSON_AddItemToObject(json_member(description, "steady_lookahead"), name,
                          describe_lookahead(rn_stream_output_steady_lookahead(stream, output)));
    cJSON_AddItemToObject(json_member(description, "rates"), name, describe_numbers(rate, 2));
    cJSON_AddItemToObject(json_member(description, "frames"), name,
                          describe_numbers(rn_tensor_shape(frame), rn_tensor_rank(frame)));
}

static bool describe(const rn_model *model, const rn_stream_options *options, cJSON **description)
{
    TRY(json_stream_report(model, options, description));

    bool is_streamable = cJSON_GetArraySize(json_member(*description, "obstacles")) == 0;
    cJSON_AddBoolToObject(*description, "streamable", is_streamable);
    cJSON_AddObjectToObject(*description, "lookahead");
    if (!is_streamable) {
        return true;
    }

    rn_stream *stream = NULL;
    TRY(succeeded(rn_stream_open(model, options, &stream)));

    cJSON_AddObjectToObject(*description, "steady_lookahead");
    cJSON_AddObjectToObject(*description, "rates");
    cJSON_AddObjectToObject(*description, "frames");
    cJSON_AddNumberToObject(*description, "state_bytes", (double)rn_stream_state_size(stream));
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        describe_output(stream, i, rn_port_name(rn_model_output(model, i)), *description);
    }

    rn_stream_close(stream);
    return true;
}

bool stream_describe(const stream_settings *streaming, const cli_runner *runner,
                     cJSON **description)
{
    rn_stream_options *options = NULL;
    bool ok =
        stream_setup(streaming, runner, &options) && describe(runner->model, options, description);
    rn_stream_options_free(options);
    return ok;
}

static void add_cell(text_table *table, char *text)
{
    table_add(table, text);
    free(text);
}

static char *format_lookahead(const cJSON *longest, const cJSON *steady)
{
    if (cJSON_IsNull(longest)) {
        return format_string("until the flush");
    }
    if (longest->valuedouble == steady->valuedouble) {
        return format_string("%.0f", longest->valuedouble);
    }
    return format_string("%.0f at the start, then %.0f", longest->valuedouble, steady->valuedouble);
}

static void print_outputs(const cJSON *description)
{
    text_table rows = {.alignment = "llll"};
    table_add(&rows, "output");
    table_add(&rows, "frame");
    table_add(&rows, "rate");
    table_add(&rows, "lookahead");

    const cJSON *lookaheads = json_member(description, "lookahead");
    const cJSON *lookahead = NULL;
    cJSON_ArrayForEach (lookahead, lookaheads) {
        const char *name = lookahead->string;
        const cJSON *rate = json_member(json_member(description, "rates"), name)->child;

        table_add(&rows, name);
        add_cell(&rows, cJSON_Print(json_member(json_member(description, "frames"), name)));
        add_cell(&rows, rate->valuedouble == 0 ? format_string("finite")
                                               : format_string("%.0f per %.0f", rate->valuedouble,
                                                               rate->next->valuedouble));
        add_cell(&rows,
                 format_lookahead(lookahead,
                                  json_member(json_member(description, "steady_lookahead"), name)));
    }
    table_finish(&rows);
}

static void print_cut(const cJSON *cut)
{
    if (cut) {
        puts("\nRuns whole up to");
    }

    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, cut) {
        print_line(stdout, "  \"%s\"", name->valuestring);
    }
}

void stream_print_description(const cJSON *description)
{
    if (cJSON_IsTrue(json_member(description, "streamable"))) {
        const cJSON *cut = json_member(description, "cut");
        print_cut(cut);
        printf("\nStreams with %.0f bytes of state; rates and lookaheads count %s\n",
               json_number(description, "state_bytes"),
               cut ? "frames of the first of those" : "input frames");
        print_outputs(description);
        return;
    }

    puts("\nCannot stream");
    const cJSON *obstacles = json_member(description, "obstacles");
    const cJSON *obstacle = NULL;
    cJSON_ArrayForEach (obstacle, obstacles) {
        print_line(stdout, "  \"%s\" (%s): %s", json_string(obstacle, "name"),
                   json_string(obstacle, "op"), json_string(obstacle, "reason"));
    }
}
