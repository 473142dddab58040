/* Building a graph from a model's description. */
#ifndef RN_IMPORT_IMPORT_H
#define RN_IMPORT_IMPORT_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"
#include "runtime/exec/model.h"

/*
 * Builds executable->graph, sorted but not inferred, from a source that rn_source_survey has
 * passed. Opsets are upgraded, functions inlined and pins applied. `work` is for temporary memory.
 */
RN_MUST_CHECK rn_status rn_import_graph(rn_executable *executable, const rn_source *source,
                                        const rn_options *options, rn_arena *work);

#endif
