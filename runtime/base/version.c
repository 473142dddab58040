/* The library's version as text. */
#include "runnel/library.h"

#define SPELL(number) #number
#define DOTTED(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char *rn_version(void)
{
    return DOTTED(RN_VERSION_MAJOR, RN_VERSION_MINOR, RN_VERSION_PATCH);
}
