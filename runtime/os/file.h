/* Reading and mapping files. Paths are UTF-8. A call that returns false or NULL sets errno. */
#ifndef RN_OS_FILE_H
#define RN_OS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    intptr_t handle; /* the system's */
} rn_file;

typedef enum {
    RN_FILE_REGULAR,
    RN_FILE_FOLDER,
    RN_FILE_OTHER, /* such as a pipe or a device */
} rn_file_kind;

typedef struct {
    rn_file_kind kind;
    uint64_t size;

    /* Together they tell it from all other files that there are now. */
    uint64_t device;
    uint64_t number;

    /* Nanoseconds since 1970. A program can set the first, but any change to the file sets the
     * second. */
    int64_t modified_ns;
    int64_t changed_ns;
} rn_file_info;

/* Opens it for reading, without waiting for a pipe's writer. Programs that the host runs lack it.
 */
bool rn_file_open(const char *path, rn_file *file);
void rn_file_close(rn_file file);

bool rn_file_describe(rn_file file, rn_file_info *info);

/* The time, on the clock that files are dated by. */
int64_t rn_file_time_now(void);

/* Reads the next `size` bytes. `count` is less than that only if the file ends first. */
bool rn_file_read(rn_file file, void *bytes, size_t size, size_t *count);

/* The file's first `size` bytes, above 0, as read-only pages that last until rn_pages_free. */
const void *rn_file_map(rn_file file, size_t size);

#endif
