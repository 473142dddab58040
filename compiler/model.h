/* The compiler's entrance, for loaders. */
#ifndef RN_COMPILER_MODEL_H
#define RN_COMPILER_MODEL_H

#include "compiler/source/source.h"

/* Builds a model, which takes over `source`; a failure frees it. */
RN_MUST_CHECK rn_status rn_model_compile(rn_source *source, const rn_options *options,
                                         rn_model **model);

#endif
