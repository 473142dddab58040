/* Changing a model's description and its freshly built graph into the variant that was asked for.
 */
#ifndef RN_IMPORT_VARIANT_H
#define RN_IMPORT_VARIANT_H

#include "compiler/source/source.h"

/* Turns the defaults that the variant feeds into inputs, in a shallow copy of the model's source.
 */
RN_MUST_CHECK rn_status rn_variant_feed_defaults(const rn_variant *variant, const rn_model *model,
                                                 rn_source_graph *graph, rn_arena *work);

/* Copies the key, describes the inputs, and lays out inputs and outputs as the variant says. */
RN_MUST_CHECK rn_status rn_variant_apply(const rn_variant *variant, rn_executable *executable,
                                         const rn_machine *machine);

#endif
