/* Inputs whose values are pictures, or a video's frames in turn. */
#ifndef CLI_RUNNING_PICTURES_H
#define CLI_RUNNING_PICTURES_H

#include "cli/running/runner.h"

/* Binds a file's first frame to an input that has no value, and fills the card's mask_input. */
bool pictures_bind(cli_runner *runner, size_t index, const char *path);

/* Whether the card names this input as a picture's mask_input. */
bool pictures_will_fill(const cli_runner *runner, size_t index);

/* That of the first input that has one, on which boxes and masks lie; or NULL. */
const bound_picture *pictures_first(const cli_runner *runner);

/* The only video among the inputs, or NULL. */
picture_file *pictures_video(const cli_runner *runner);

/* Binds that video's next frame, if there is one. */
bool pictures_advance(cli_runner *runner, bool *has_frame);

#endif
