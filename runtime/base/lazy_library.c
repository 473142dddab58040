/* Finds a library's functions, once. */
#include "runtime/base/lazy_library.h"

#include "runtime/os/library.h"

#include <string.h>

static bool load(const rn_lazy_library *library)
{
    void *handle = NULL;
    for (int version = library->newest_version;
         version >= library->oldest_version && handle == NULL; version--) {
        handle = rn_library_open(library->name, version);
    }

    bool is_whole = handle != NULL;
    for (const rn_import *import = library->imports; import->name != NULL && is_whole; import++) {
        is_whole = rn_library_find(handle, import->name, import->pointer);
    }
    return is_whole;
}

static rn_status set_pointers(const rn_lazy_library *library)
{
    if (library->imports[0].linked != NULL) {
        for (const rn_import *import = library->imports; import->name != NULL; import++) {
            memcpy(import->pointer, &import->linked, sizeof import->linked);
        }
        return RN_OK;
    }

    if (!load(library)) {
        return RN_FAIL(RN_UNSUPPORTED, "it needs the %s library: %s", library->title,
                       rn_library_error());
    }
    return RN_OK;
}

rn_status rn_lazy_library_require(rn_lazy_library *library)
{
    if (atomic_load(&library->is_loaded)) {
        return RN_OK;
    }

    rn_lock_take(&library->lock);
    rn_status status = atomic_load(&library->is_loaded) ? RN_OK : set_pointers(library);
    atomic_store(&library->is_loaded, status == RN_OK);
    rn_lock_give_back(&library->lock);
    return status;
}
