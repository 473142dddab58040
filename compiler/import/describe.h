/* What a model tells its callers about itself. All of it lives in the source's arena. */
#ifndef RN_IMPORT_DESCRIBE_H
#define RN_IMPORT_DESCRIBE_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"

/* Its metadata and opsets. */
RN_MUST_CHECK rn_status rn_model_describe_source(rn_model *model, rn_source *source);

/* Its inputs and outputs, once it has its main executable. */
RN_MUST_CHECK rn_status rn_model_describe_ports(rn_model *model, rn_source *source,
                                                const rn_options *options);

#endif
