/* Resolving links. */
#include "runtime/os/path.h"

#include <assert.h>
#include <limits.h>
#include <stdlib.h>

static_assert(RN_PATH_CAPACITY >= PATH_MAX, "realpath writes up to PATH_MAX bytes");

bool rn_path_resolve(const char *path, char real_path[RN_PATH_CAPACITY])
{
    return realpath(path, real_path) != NULL;
}
