/* Several files for one input, each of which gets a turn on the same loaded model. */
#ifndef CLI_BINDING_TURNS_H
#define CLI_BINDING_TURNS_H

#include "cli/binding/inputs.h"
#include "cli/saving/originals.h"

typedef struct {
    input_settings inputs;
    const char *output_pattern; /* of -o, or NULL */
    named_files originals;      /* which no result may replace */
} turn_settings;

typedef struct {
    const char *file;        /* NULL when there is only one turn */
    const char *output_path; /* from -o, with the file's name for {}; or NULL */
    bool is_last;            /* the work sets it to leave the other files alone */
} file_turn;

/* Does a command's work on the inputs that the runner holds. */
typedef bool turn_fn(void *context, cli_runner *runner, file_turn *turn);

/*
 * Binds the files of -i, and does the work once, or once for each of several. Then a failure is
 * reported and the next file is tried, and the whole fails at the end.
 */
bool turns_take(const turn_settings *settings, cli_runner *runner, turn_fn *work, void *context);

/* Where -o saves a video's current frame. The caller frees the path either way. */
bool turns_name_frame(const turn_settings *settings, const rn_model *model,
                      const picture_file *video, char **path);

#endif
