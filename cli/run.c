/* runnel run: one run on the user's files, with the outputs printed or saved. */
#include "cli/command.h"
#include "cli/excerpt.h"
#include "cli/inputs.h"
#include "cli/memory.h"
#include "cli/outputs.h"
#include "cli/text.h"

#include <stdlib.h>

static bool print_outputs(const cli_runner *runner)
{
    for (size_t i = 0; i < rn_model_output_count(runner->model); i++) {
        const rn_tensor *output = rn_session_output_at(runner->session, i);

        if (i > 0) {
            putchar('\n');
        }
        print_line(stdout, "%s: %s %s", rn_port_name(rn_model_output(runner->model, i)),
                   rn_dtype_name(rn_tensor_dtype(output)), excerpt_shape(output).text);
        TRY(excerpt_print(output));
    }
    return true;
}

static bool save_outputs(const cli_runner *runner, const char *path)
{
    size_t count = rn_model_output_count(runner->model);
    const rn_tensor **outputs = allocate_array(count, sizeof *outputs);
    for (size_t i = 0; i < count; i++) {
        outputs[i] = rn_session_output_at(runner->session, i);
    }

    bool ok = outputs_save(path, runner->model, outputs);
    free(outputs);
    return ok;
}

static int run(const cli_arguments *arguments)
{
    const char *output_path = arguments->output_path;

    cli_runner runner;
    bool ok = runner_open(arguments, arguments->operands.items[0], &runner) &&
              inputs_bind_files(arguments, &runner) && inputs_check_complete(arguments, &runner) &&
              runner_run(&runner) &&
              (output_path ? save_outputs(&runner, output_path) : print_outputs(&runner));

    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_run = {
    .name = "run",
    .summary = "Run a model on input files",
    .synopsis = "MODEL -i [NAME=]FILE ... [-o OUT.npz]",
    .details = "A .npz gives inputs by name, and files without a name fill the other inputs in\n"
               "order. Without -o, it prints the shape and an excerpt of each output.\n",
    .grammar = {.operand = "MODEL", .flags = FLAG_BIT(FLAG_INPUT) | FLAG_BIT(FLAG_OUTPUT)},
    .run = run,
};
