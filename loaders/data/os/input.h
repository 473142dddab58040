/* Reading a file at any offset, and a pipe as it arrives. A failure sets errno. */
#ifndef LOADERS_DATA_OS_INPUT_H
#define LOADERS_DATA_OS_INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    intptr_t handle; /* the system's */
    bool is_open;
    bool is_pipe;  /* or anything else that is not a regular file */
    int64_t start; /* of a file: where standard input stood, which is then offset 0 */
} input_file;

/* "-" is standard input. Only a file has its `size` set. Close the input even if this fails. */
bool input_open(const char *path, input_file *input, int64_t *size);
void input_close(input_file input);

/* For a file and for a pipe. They give up to `size` bytes, 0 at the end, and -1 on failure. */
ptrdiff_t input_read_at(input_file input, int64_t offset, void *bytes, size_t size);
ptrdiff_t input_read_next(input_file input, void *bytes, size_t size);

/* Ends every pipe, even one that a read is waiting for. A signal handler may call it. */
void inputs_interrupt(void);
bool inputs_are_interrupted(void);

#endif
