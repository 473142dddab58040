/* runnel compile: a model as C that needs nothing of Runnel. */
#include "cli/arguments/settings.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/table.h"
#include "cli/base/text.h"
#include "cli/binding/fixing.h"
#include "cli/commands/command.h"
#include "cli/running/stream_setup.h"
#include "cli/saving/generated.h"
#include "loaders/os/files.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const cli_arguments *arguments;
    rn_codegen *codegen;
    char own_name[RN_LONGEST_NAME + 1];
    setting_list dims;
    cli_runner runner;
    rn_stream_options *stream;
} compile_job;

static bool check_flags(const cli_arguments *arguments)
{
    TRY(!arguments_have(arguments, FLAG_DEVICE) ||
        FAIL("--device does not apply: a compiled model runs on the processor of --target"));
    TRY(!arguments_have(arguments, FLAG_SEED) ||
        FAIL("--seed does not apply: a compiled model takes its seed in a call"));
    TRY(arguments->threads <= 1 || FAIL("a compiled model runs on one thread"));
    TRY(!arguments_have(arguments, FLAG_TARGET) || !arguments_have(arguments, FLAG_ISA) ||
        FAIL("--target says which kernels to use, so leave out --isa"));
    return !arguments_have(arguments, FLAG_AXIS) || arguments->compile.largest.count == 0 ||
           FAIL("a stream's other axes are fixed: give them with --dim, and not --largest");
}

static const char *choose_name(compile_job *job)
{
    const char *file = rn_path_last_part(job->arguments->operands.items[0]);
    const char *dot = strrchr(file, '.');
    char *stem = format_string("%.*s", (int)(dot ? (size_t)(dot - file) : strlen(file)), file);
    rn_codegen_suggest_name(stem, job->own_name);
    free(stem);

    return job->arguments->compile.name ? job->arguments->compile.name : job->own_name;
}

static bool load(compile_job *job)
{
    const cli_arguments *arguments = job->arguments;
    input_settings inputs = settings_for_inputs(arguments);
    model_settings model = settings_for_model(arguments);
    model.device = "cpu";
    model.cache_folder = NULL;

    for (size_t i = 0; i < model.dims.count; i++) {
        settings_add(&job->dims, model.dims.items[i].name, model.dims.items[i].size);
    }
    TRY(model.is_streamed ||
        fixing_choose_dims(model, &inputs, &arguments->compile.largest, &job->dims));

    model.dims = job->dims;
    model.codegen = job->codegen;
    TRY(runner_open(&model, &job->runner));
    return !model.is_streamed || (inputs_bind_files(&inputs, &job->runner) &&
                                  stream_setup(&arguments->stream, &job->runner, &job->stream));
}

/* Only what a card builds into the graph is compiled. */
static void note_what_is_left_out(const rn_card *card)
{
    const rn_card_port *port = NULL;
    for (size_t i = 0; (port = rn_card_input_at(card, i)); i++) {
        if (port->image) {
            PRINT_NOTE("input \"%s\" takes a tensor: your program must size and scale the picture",
                       port->name);
        }
    }
    for (size_t i = 0; (port = rn_card_output_at(card, i)); i++) {
        if (port->labels || port->segments || port->boxes || port->mask) {
            PRINT_NOTE("output \"%s\" gives the model's numbers, and not what the card makes of "
                       "them",
                       port->name);
        }
    }
}

static void add_sources(cJSON *report, const compile_job *job)
{
    named_files named = settings_for_originals(job->arguments);
    original_list sources = originals_find(&named, job->runner.model);

    cJSON *paths = cJSON_AddArrayToObject(report, "sources");
    for (size_t i = 0; i < sources.count; i++) {
        cJSON_AddItemToArray(paths, cJSON_CreateString(sources.items[i].path));
    }
    free(sources.items);
}

static void print_json(const compile_job *job, const char *name, const rn_codegen_result *generated)
{
    cJSON *report = cJSON_CreateObject();
    cJSON_AddStringToObject(report, "name", name);
    cJSON_AddStringToObject(report, "target", generated->target);
    cJSON_AddNumberToObject(report, "code_bytes", (double)generated->code);
    cJSON_AddNumberToObject(report, "weight_bytes", (double)generated->weights);
    cJSON_AddNumberToObject(report, "state_bytes", (double)generated->state);
    cJSON_AddNumberToObject(report, "scratch_bytes", (double)generated->scratch);

    cJSON *fixed = cJSON_AddObjectToObject(report, "dims");
    for (size_t i = 0; i < job->dims.count; i++) {
        cJSON_AddNumberToObject(fixed, job->dims.items[i].name, (double)job->dims.items[i].size);
    }

    cJSON *files = cJSON_AddArrayToObject(report, "files");
    for (size_t i = 0; i < generated->file_count; i++) {
        if (generated->files[i].contents) {
            cJSON_AddItemToArray(files, cJSON_CreateString(generated->files[i].name));
        }
    }
    add_sources(report, job);
    json_print(report);
    cJSON_Delete(report);
}

static void add_row(text_table *rows, const char *what, size_t bytes, const char *remark)
{
    table_add(rows, what);
    table_add_number(rows, (double)bytes / 1000, 1, " kB");
    table_add(rows, remark);
}

static void print_sizes(const char *name, const char *folder, const rn_codegen_result *generated)
{
    print_line(stdout, "Compiled for %s into %s; the header is %s.h", generated->target, folder,
               name);

    text_table rows = {.alignment = "lrl"};
    add_row(&rows, "code", generated->code, "an estimate");
    add_row(&rows, "weights", generated->weights, "constant");
    add_row(&rows, "state", generated->state, "of RAM");
    add_row(&rows, "scratch", generated->scratch, "of RAM, which is free between calls");
    table_finish(&rows);
}

static bool generate(compile_job *job)
{
    const cli_arguments *arguments = job->arguments;
    const setting_list *given = &arguments->compile.largest;
    rn_largest_size *largest = allocate_array(given->count, sizeof *largest);
    for (size_t i = 0; i < given->count; i++) {
        largest[i] = (rn_largest_size){given->items[i].name, given->items[i].size};
    }

    rn_codegen_request request = {
        .name = choose_name(job),
        .model = job->runner.model,
        .stream = job->stream,
        .largest = largest,
        .largest_count = given->count,
        .sample_rate = rn_card_sample_rate(arguments->card),
        .has_main = arguments_have(arguments, FLAG_MAIN),
    };
    rn_codegen_result generated;
    bool ok = succeeded(rn_codegen_generate(job->codegen, &request, &generated));
    free(largest);
    TRY(ok && generated_save(&generated, arguments->output_path));

    note_what_is_left_out(arguments->card);
    if (arguments_have(arguments, FLAG_JSON)) {
        print_json(job, request.name, &generated);
    } else {
        print_sizes(request.name, arguments->output_path, &generated);
    }
    return true;
}

static int compile(const cli_arguments *arguments)
{
    compile_job job = {.arguments = arguments};
    bool ok =
        check_flags(arguments) &&
        succeeded(rn_codegen_create(arguments->compile.target, arguments->isa, &job.codegen)) &&
        load(&job) && generate(&job);

    rn_stream_options_free(job.stream);
    runner_close(&job.runner);
    settings_free(&job.dims);
    rn_codegen_free(job.codegen);
    return command_finish(ok);
}

const cli_command command_compile = {
    .name = "compile",
    .summary = "Turn a model into C that needs no library and no heap",
    .synopsis = "MODEL -o DIR [--axis AXIS] [--name NAME] [--target NAME] [--main]",
    .details = "DIR gets a header, two C files and a CMake file. They build with `cc *.c -lm`.\n"
               "With --axis, or a card that has one, the model streams. Otherwise each axis\n"
               "needs a size: from --dim, from --largest, or from a sample input in -i.\n"
               "The targets are scalar, avx2, avx512, avx512-vnni, neon, neon-dot, neon-i8mm,\n"
               "armv7, cortex-m and wasm.\n"
               "It refuses --device, --seed, --gemm blas and more than one thread.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags = FLAG_LIST(FLAG_INPUT, FLAG_OUTPUT, FLAG_NAME, FLAG_TARGET, FLAG_LARGEST,
                               FLAG_MAIN, FLAG_JSON, PLAN_FLAGS),
            .required = FLAG_LIST(FLAG_OUTPUT),
            .output =
                &(const flag_description){"output", "DIR", "the folder to write", .letter = 'o'},
            .input = &(const flag_description){"input", "[NAME=]FILE",
                                               "a sample of an input, or a stream's static input",
                                               .letter = 'i'},
        },
    .run = compile,
};
