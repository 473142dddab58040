/* Which experts a token goes through, and how their results are weighted. */
#ifndef RN_EXPERTS_ROUTING_H
#define RN_EXPERTS_ROUTING_H

#include "ops/experts/experts.h"

/* Fills `shares`, [tokens][experts], with 0 for the experts that a token does not go through. */
void rn_route_tokens(const rn_run *ctx, size_t tokens, float *shares);

#endif
