/* The order in which rewrite rules get their turn. */
#include "ops/rewrites/rules.h"

/* Rules that only ever make a graph simpler, and so tidy up in every pass. */
#define SIMPLIFY rn_control_rules

const rn_pass rn_passes[] = {
    /* Clear away the exporter's scaffolding, and give each computation one spelling. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY)},

    /* Recognize what exporters decompose, and fold what is constant into weights. */

    /* Go channels-last around convolutions, and push the transposes outwards. */

    /* Fuse what follows a product into its epilogue. */

    /* Chain the elementwise nodes that are left. */

    {0},
};
