/* mkdir and unlink. */
#include "loaders/data/os/entries.h"

#include <sys/stat.h>
#include <unistd.h>

bool entry_make_folder(const char *path)
{
    return mkdir(path, S_IRWXU | S_IRWXG | S_IRWXO) == 0;
}

bool entry_remove_file(const char *path)
{
    return unlink(path) == 0;
}
