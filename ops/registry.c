/* Finding an operator by the name that a file gives it. */
#include "ops/shared/operators.h"

#include <string.h>

const rn_op *const rn_operators[] = {
#define RN_OPERATOR(name) &rn_op_##name,
#include "ops/shared/operators.def"
#undef RN_OPERATOR
    NULL,
};

static const struct {
    const char *name;
    int latest_opset;
} domains[] = {
    {"", 27},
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

const rn_op *rn_operator_find(const char *domain, const char *name)
{
    if (rn_latest_opset(domain) == 0) {
        return NULL;
    }

    for (const rn_op *const *op = rn_operators; *op != NULL; op++) {
        if ((*op)->name[0] == name[0] && strcmp((*op)->name, name) == 0 &&
            strcmp((*op)->domain != NULL ? (*op)->domain : "", domain) == 0) {
            return *op;
        }
    }
    return NULL;
}
