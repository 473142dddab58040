/* The lists of rewrite rules, one per file, and the passes that put them in order. */
#ifndef RN_REWRITES_RULES_H
#define RN_REWRITES_RULES_H

#include "ops/operators.h"
#include "runtime/optimize/optimize.h"

extern const rn_pass rn_passes[];

extern const rn_rule rn_control_rules[];

#endif
