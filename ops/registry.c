/* The one place that refers to the operators' definitions, and so decides which are linked. */
#include "ops/registry.h"

#include "generated/chosen_operators.h"

#include <string.h>

#define RN_OPERATOR(id, domain, name) extern const rn_op rn_op_##id;
#include "ops/shared/operators.def"
#undef RN_OPERATOR

static const rn_registry_entry entries[RN_ID_COUNT] = {
#define RN_OPERATOR(id, domain, name) [RN_ID(id)] = {domain, name, RN_HAS(id) ? &rn_op_##id : NULL},
#include "ops/shared/operators.def"
#undef RN_OPERATOR
};

const rn_registry rn_operators = {.entries = entries, .count = RN_ID_COUNT};

static const struct {
    const char *name;
    int latest_opset;
} domains[] = {
    {"", 29},
    {RN_ML_DOMAIN, 5},
    {"ai.onnx.preview", 1},
    {RN_TRAINING_DOMAIN, 1},
    {RN_MICROSOFT_DOMAIN, 1},
};

const char *rn_domain_name(const char *domain)
{
    return domain == NULL || strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

int rn_latest_opset(const char *domain)
{
    for (size_t i = 0; i < RN_COUNT_OF(domains); i++) {
        if (strcmp(domains[i].name, domain) == 0) {
            return domains[i].latest_opset;
        }
    }
    return 0;
}

rn_op_id rn_operator_find(const char *domain, const char *name)
{
    return rn_latest_opset(domain) != 0 ? rn_registry_find(&rn_operators, domain, name) : RN_NO_ID;
}
