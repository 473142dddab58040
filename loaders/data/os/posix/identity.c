/* Devices and inodes. */
#include "loaders/data/os/identity.h"

#include "loaders/data/failure.h"

#include <sys/stat.h>

static file_identity identity_of(const struct stat *status)
{
    return (file_identity){status->st_dev, status->st_ino, S_ISREG(status->st_mode)};
}

bool identify_path(const char *path, file_identity *identity)
{
    struct stat status;
    TRY(stat(path, &status) == 0);
    *identity = identity_of(&status);
    return true;
}

bool identify_stream(FILE *stream, file_identity *identity)
{
    struct stat status;
    TRY(fstat(fileno(stream), &status) == 0);
    *identity = identity_of(&status);
    return true;
}
