/* The library's version as text. */
#include "runnel/library.h"

#define QUOTED(number) #number
#define DOTTED(major, minor, patch) QUOTED(major) "." QUOTED(minor) "." QUOTED(patch)

const char *rn_version(void)
{
    return DOTTED(RN_VERSION_MAJOR, RN_VERSION_MINOR, RN_VERSION_PATCH);
}
