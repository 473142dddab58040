/* The compiler's entrance, for loaders. */
#ifndef RN_COMPILER_MODEL_H
#define RN_COMPILER_MODEL_H

#include "compiler/compile.h"

/* Builds a model, which takes over `source`; a failure frees it. */
RN_MUST_CHECK rn_status rn_model_compile(rn_source *source, const rn_options *options,
                                         rn_model **model);

/* For the cache: gives a model that has its source all that follows from the options alone. */
RN_MUST_CHECK rn_status rn_model_set_up(rn_compiled_model *compiled, const rn_options *options);

RN_MUST_CHECK rn_status rn_choose_kernels(const rn_options *options,
                                          const struct rn_kernels **kernels);

#endif
