/* Choosing each token's experts, and their shares of its result. */
#include "ops/experts/routing.h"

#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

/* Marks the best of the experts not yet marked. That is a NaN, or else the last of the greatest. */
static size_t mark_best(const float *logits, size_t experts, float *marks)
{
    size_t best = 0;
    float greatest = -INFINITY;
    for (size_t i = 0; i < experts; i++) {
        if ((logits[i] >= greatest || isnan(logits[i])) && marks[i] == 0) {
            best = i;
            greatest = logits[i];
        }
    }

    marks[best] = 1;
    return best;
}

static void route_token(const rn_run *ctx, const float *logits, const float *mixing, float *shares)
{
    const rn_experts_params *params = ctx->params;
    size_t experts = (size_t)params->experts;

    memset(shares, 0, experts * sizeof *shares);
    float greatest = logits[mark_best(logits, experts, shares)];
    for (int64_t chosen = 1; chosen < params->k && rn_run_goes_on(ctx); chosen++) {
        mark_best(logits, experts, shares);
    }

    /* Without mixing weights, it is a softmax: of the chosen experts, or else of all. */
    bool sums_all = mixing == NULL && !params->normalize_routing_weights;
    float total = 0;
    for (size_t i = 0; i < experts; i++) {
        if (shares[i] != 0 || sums_all) {
            float weight = mixing != NULL ? mixing[i] : expf(logits[i] - greatest);
            shares[i] *= weight;
            total += weight;
        }
    }

    bool divides = mixing == NULL || params->normalize_routing_weights;
    for (size_t i = 0; divides && i < experts; i++) {
        shares[i] = shares[i] != 0 && total != 0 ? shares[i] / total : 0;
    }
}

void rn_route_tokens(const rn_run *ctx, size_t tokens, float *shares)
{
    size_t experts = (size_t)((const rn_experts_params *)ctx->params)->experts;
    const float *logits = ctx->inputs[RN_EXPERTS_ROUTER]->data;
    const float *mixing = rn_optional_data(ctx, RN_EXPERTS_MIXING);

    for (size_t at = 0; at < tokens * experts; at += experts) {
        route_token(ctx, logits + at, mixing != NULL ? mixing + at : NULL, shares + at);
    }
}
