/* Between a tensor in the model's layout and its frames, which have time as their first axis. */
#ifndef CLI_RUNNING_FRAMES_H
#define CLI_RUNNING_FRAMES_H

#include "runnel/tensor.h"

#include <stdbool.h>

/* The frames along `axis`, for the caller to free. */
char *frames_from_tensor(const rn_tensor *tensor, int axis);

/* Makes a tensor of `count` frames like `frame`, with time at `axis`. */
bool frames_to_tensor(const char *frames, size_t count, const rn_tensor *frame, int axis,
                      rn_tensor **tensor);

#endif
