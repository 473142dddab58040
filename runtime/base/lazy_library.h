/*
 * A library that few models need, and that is therefore loaded on first use. A static build may
 * link it instead: it then defines RN_LIBRARY_IS_LINKED for the file that lists the imports.
 */
#ifndef RN_BASE_LAZY_LIBRARY_H
#define RN_BASE_LAZY_LIBRARY_H

#include "runtime/base/lock.h"
#include "runtime/base/status.h"

typedef struct {
    const char *name;
    void *pointer;        /* the function pointer to set */
    void (*linked)(void); /* NULL unless the build links the library */
} rn_import;

/* clang-format off */
#ifdef RN_LIBRARY_IS_LINKED
#define RN_IMPORT(pointer, function) {#function, &(pointer), (void (*)(void))(function)}
#else
#define RN_IMPORT(pointer, function) {#function, &(pointer), NULL}
#endif
/* clang-format on */

typedef struct {
    const char *title; /* for messages */
    const char *name;  /* as rn_library_open takes it */
    int oldest_version;
    int newest_version;
    const rn_import *imports; /* ends with zeros */

    rn_lock lock;
    atomic_bool is_loaded;
} rn_lazy_library;

/*
 * Sets the imports' pointers, unless an earlier call has. Any thread may call it. A failure is not
 * remembered, since its cause may be a passing shortage.
 */
RN_MUST_CHECK rn_status rn_lazy_library_require(rn_lazy_library *library);

#endif
