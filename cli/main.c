/* The runnel command: finds the subcommand, and answers for its exit status. */
#include "cli/arguments/card.h"
#include "cli/arguments/command_line.h"
#include "cli/base/json.h"
#include "cli/base/table.h"
#include "cli/base/text.h"
#include "cli/commands/command.h"
#include "cli/os/terminal.h"
#include "loaders/card/suggest.h"
#include "runnel/runnel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static const cli_command *const commands[] = {
    &command_run,        &command_stream, &command_generate, &command_embed,
    &command_transcribe, &command_info,   &command_test,     &command_bench,
    &command_compile,    &command_ops,    &command_devices,  NULL,
};

/* `subject` is the command that was misused, or NULL. */
static int finish_wrong_usage(const cli_command *subject)
{
    command_finish(false);
    if (subject) {
        fprintf(stderr, "Usage: runnel %s %s\n", subject->name, subject->synopsis);
        fprintf(stderr, "Try 'runnel %s --help' for more.\n", subject->name);
    } else {
        fputs("Usage: runnel COMMAND ...\nTry 'runnel --help' for the commands.\n", stderr);
    }
    return EXIT_USAGE;
}

static int print_overview(void)
{
    puts("Usage: runnel COMMAND ...\n\nRunnel runs ONNX models.\n\nCommands:");

    text_table rows = {.alignment = "ll"};
    for (const cli_command *const *entry = commands; *entry; entry++) {
        table_add(&rows, (*entry)->name);
        table_add(&rows, (*entry)->summary);
    }
    table_finish(&rows);

    puts("\n'runnel COMMAND --help' describes one, and 'runnel --version' gives the version.\n"
         "The exit status is 0 for success, 1 for failure and 2 for wrong usage.");
    return EXIT_SUCCESS;
}

static int print_help(const cli_command *subject)
{
    printf("Usage: runnel %s %s\n\n%s.\n%s\nOptions:\n", subject->name, subject->synopsis,
           subject->summary, subject->details);
    grammar_print_flags(&subject->grammar);
    return EXIT_SUCCESS;
}

static const cli_command *find_command(const char *name)
{
    rn_suggestion suggestion = {.typed = name};
    for (const cli_command *const *entry = commands; *entry; entry++) {
        if (strcmp((*entry)->name, name) == 0) {
            return *entry;
        }
        rn_suggestion_offer(&suggestion, (*entry)->name);
    }

    failure_set("there is no %s \"%s\"%s", name[0] == '-' ? "option" : "command", name,
                rn_suggestion_hint(&suggestion));
    return NULL;
}

/* The operand is a model or a card. */
static int run_on_model(const cli_command *subject, const cli_arguments *given)
{
    cli_arguments merged;
    int status = EXIT_SUCCESS;

    if (!card_open(given, given->operands.items[0], &merged)) {
        status = command_finish(false);
    } else if (!command_line_check_needs(&merged)) {
        status = finish_wrong_usage(subject);
    } else {
        status = subject->run(&merged);
    }

    card_close(&merged);
    return status;
}

static int run_command(const cli_command *subject, int count, char **words)
{
    cli_arguments given;
    int status = EXIT_SUCCESS;

    if (!command_line_parse(&subject->grammar, count, words, &given)) {
        status = finish_wrong_usage(subject);
    } else if (arguments_have(&given, FLAG_HELP)) {
        status = print_help(subject);
    } else if (subject->grammar.operand && !subject->grammar.takes_many) {
        status = run_on_model(subject, &given);
    } else {
        status = subject->run(&given);
    }

    arguments_free(&given);
    return status;
}

/* `words` starts after the program's name. */
static int dispatch(int count, char **words)
{
    if (count < 1) {
        failure_set("no command was given");
        return finish_wrong_usage(NULL);
    }
    if (strcmp(words[0], "--version") == 0) {
        printf("runnel %s\n", rn_version());
        return EXIT_SUCCESS;
    }

    bool wants_help = strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 ||
                      strcmp(words[0], "help") == 0;
    if (wants_help && count == 1) {
        return print_overview();
    }

    const cli_command *subject = find_command(words[wants_help ? 1 : 0]);
    if (!subject) {
        return finish_wrong_usage(NULL);
    }
    return wants_help ? print_help(subject) : run_command(subject, count, words);
}

int main(int argc, char **argv)
{
    terminal_prepare();
    json_start();
    rn_blas_use_one_thread();

    int status = dispatch(argc - 1, argv + 1);

    if (fflush(stdout) != 0) {
        return command_finish(FAIL("cannot write to standard output: %s", strerror(errno)));
    }
    if (ferror(stdout)) {
        return command_finish(FAIL("cannot write to standard output"));
    }
    return status;
}
