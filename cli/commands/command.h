/* What a command is. Each is one constant in its own file, and one line in main.c. */
#ifndef CLI_COMMANDS_COMMAND_H
#define CLI_COMMANDS_COMMAND_H

#include "cli/arguments/arguments.h"

/* The exit status beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
    EXIT_USAGE = 2
};

typedef struct {
    const char *name;
    const char *summary;  /* one line, for the list of commands */
    const char *synopsis; /* what follows the name on the command line */
    const char *details;  /* whole lines, for its --help */
    cli_grammar grammar;
    int (*run)(const cli_arguments *arguments); /* returns the exit status */
} cli_command;

extern const cli_command command_bench;
extern const cli_command command_compile;
extern const cli_command command_devices;
extern const cli_command command_embed;
extern const cli_command command_generate;
extern const cli_command command_info;
extern const cli_command command_ops;
extern const cli_command command_run;
extern const cli_command command_stream;
extern const cli_command command_test;
extern const cli_command command_transcribe;

/* The exit status for an outcome. On failure it prints the message first. */
int command_finish(bool ok);

#endif
