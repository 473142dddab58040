/* The facts of the main graph's inputs, from the file and the caller's pins. */
#ifndef RN_IMPORT_INPUTS_H
#define RN_IMPORT_INPUTS_H

#include "compiler/source/options.h"
#include "compiler/source/source.h"

/* What is known of one of the main graph's inputs, or its contents if `options` pin it. */
RN_MUST_CHECK rn_status rn_input_fact(const rn_source_port *port, const rn_options *options,
                                      rn_dims *dims, rn_fact *fact);

/* Fails when `options` pin a name that the graph's inputs do not have. */
RN_MUST_CHECK rn_status rn_check_pins(const rn_source_graph *graph, const rn_options *options);

#endif
