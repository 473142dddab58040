/* Finding functions through the dynamic linker. */
#include "runtime/os/library.h"

#include <dlfcn.h>
#include <string.h>

bool rn_library_find(void *library, const char *name, void *function)
{
    /* C has no cast from a data pointer to a function pointer. */
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address != NULL;
}

const char *rn_library_error(void)
{
    return dlerror();
}
