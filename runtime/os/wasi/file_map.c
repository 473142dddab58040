/* WASI cannot map a file, so it is read. */
#include "runtime/os/file.h"
#include "runtime/os/pages.h"

#include <errno.h>

const void *rn_file_map(rn_file file, size_t size)
{
    void *bytes = rn_pages_allocate(size);
    if (bytes == NULL) {
        errno = ENOMEM;
        return NULL;
    }

    size_t count = 0;
    bool is_read = rn_file_read(file, bytes, size, &count);
    if (is_read && count == size) {
        return bytes;
    }

    errno = is_read ? EIO : errno;
    rn_pages_free(bytes, size);
    return NULL;
}
