/* The phases that turn a model's description into a graph that can run. */
#ifndef RN_COMPILER_COMPILE_H
#define RN_COMPILER_COMPILE_H

#include "compiler/import/half_caches.h"
#include "compiler/pack/originals.h"
#include "compiler/source/options.h"
#include "runtime/exec/model.h"

/* A model, and what it keeps to build its variants from. It lives in the source's arena. */
typedef struct {
    rn_model model;
    rn_source *source;
    rn_options options;
    rn_originals originals;
    rn_thread_pool own_pool; /* unless the options give one */
    rn_cache_list half_caches;

    rn_cache_use cache_use;
    const char *cache_problem; /* or NULL */
} rn_compiled_model;

/* The making of one executable. */
typedef struct {
    rn_compiled_model *compiled;
    const rn_variant *variant; /* NULL for the main executable */
    rn_executable *executable; /* empty at first */
    rn_machine machine;
    rn_arena work;
} rn_compilation;

static inline bool rn_compilation_is_for_streams(const rn_compilation *job)
{
    return job->variant != NULL && job->variant->is_for_streams;
}

/* Checks and completes the description, once for a model. */
RN_MUST_CHECK rn_status rn_compile_description(rn_compiled_model *compiled);

/* Fills the executable, once for the main graph and once for each variant. */
RN_MUST_CHECK rn_status rn_compile_graph(rn_compilation *job);

#endif
