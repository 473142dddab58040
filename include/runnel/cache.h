/* Keeping prepared models in a folder, so that later loads are quick and share their memory. */
#ifndef RUNNEL_CACHE_H
#define RUNNEL_CACHE_H

#include "runnel/model.h"
#include "runnel/options.h"

typedef enum rn_cache_use {
    RN_CACHE_OFF = 0,     /* the options name no folder */
    RN_CACHE_HIT = 1,     /* the folder had the model */
    RN_CACHE_WRITTEN = 2, /* it has the model now */
    RN_CACHE_REFUSED = 3, /* such a model cannot be cached, as one with a custom operator cannot */
    RN_CACHE_FAILED = 4,  /* the folder could not be written, or memory ran short */
} rn_cache_use;

/*
 * Has loads and builders map the prepared model from this folder, and put it there if it is not.
 * The folder is made if need be, and no fault of it fails a load. It must be trusted like the
 * program itself. NULL or "", the default, is no cache. Any other path fails with RN_UNSUPPORTED
 * in a build without the cache.
 */
RN_API RN_MUST_CHECK rn_status rn_options_set_cache_folder(rn_options *options, const char *path);

RN_API rn_cache_use rn_model_cache_use(const rn_model *model);

/* Why the cache refused the model or failed, or else "". */
RN_API const char *rn_model_cache_problem(const rn_model *model);

/* The model is valid only during the call, which is on the thread that loads it. */
typedef void rn_cache_listener_fn(void *user, const rn_model *model);

/*
 * Shows `listener` each model that is loaded with a cache's folder. That reaches those that a
 * language model or a speech model loads for itself. NULL, the default, is none.
 */
RN_API void rn_options_set_cache_listener(rn_options *options, rn_cache_listener_fn *listener,
                                          void *user);

#endif
