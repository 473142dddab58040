/* The cache's entrance, for loaders. Without a folder in the options, it only passes loads on. */
#ifndef RN_CACHE_CACHE_H
#define RN_CACHE_CACHE_H

#include "compiler/source/source.h"
#include "runtime/base/digest.h"
#include "runtime/os/path.h"

/* One load. A builder sets only the options. */
typedef struct {
    const rn_options *options; /* may be NULL */
    const char *path;          /* NULL for a model in memory */
    rn_mapping bytes;          /* of one in memory */

    /* Finds the file of external data that the model names so. */
    rn_status (*locate)(const void *user, const char *location, char real_path[RN_PATH_CAPACITY]);
    const void *user;

    /* What rn_cache_recall leaves for rn_cache_compile. */
    int64_t start_ns;
    rn_digest of_bytes;
} rn_cache_request;

/* Gives the model without parsing it, if the cache has seen these very files. Else NULL. */
rn_model *rn_cache_recall(rn_cache_request *request);

/* As rn_model_compile, but it takes the model from the cache, or puts it there. */
RN_MUST_CHECK rn_status rn_cache_compile(const rn_cache_request *request, rn_source *source,
                                         rn_model **model);

#endif
