/* Giving a model all of its inputs. */
#ifndef CLI_BINDING_INPUTS_H
#define CLI_BINDING_INPUTS_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"

typedef struct {
    word_list words;                  /* of -i */
    const stream_settings *streaming; /* which says what is streamed, and what is state */
} input_settings;

/*
 * Binds the files of -i. Named files and the arrays of a .npz go to the inputs of those names, and
 * the other files to the remaining inputs, in order. A spare one is a failure.
 */
bool inputs_bind_files(const input_settings *settings, cli_runner *runner);

/* The files that are meant for one input, each in its turn. The holder frees the list. */
typedef struct {
    size_t input;
    word_list files;
} input_choice;

/*
 * As inputs_bind_files, but when just one input is left for the files without a name, they are not
 * bound and become the choice. If the model has only one input, that holds for all files.
 */
bool inputs_bind_shared(const input_settings *settings, cli_runner *runner, input_choice *choice);

/* The index is among those that can be fed. The file may feed inputs that have a default too. */
bool inputs_bind_file(const input_settings *settings, cli_runner *runner, size_t index,
                      const char *path);

/* Fails when an input has no value. Bound state needs none. */
bool inputs_check_complete(const input_settings *settings, const cli_runner *runner);

#endif
