/* Looking operators up. */
#include "runtime/graph/registry.h"

#include <string.h>

rn_op_id rn_registry_find(const rn_registry *registry, const char *domain, const char *name)
{
    for (rn_op_id id = RN_NO_ID + 1; id < registry->count; id++) {
        const rn_registry_entry *entry = &registry->entries[id];
        if (entry->name[0] == name[0] && strcmp(entry->name, name) == 0 &&
            strcmp(entry->domain, domain) == 0) {
            return id;
        }
    }
    return RN_NO_ID;
}

rn_status rn_registry_get(const rn_registry *registry, rn_op_id id, const struct rn_op **op)
{
    const rn_registry_entry *entry = &registry->entries[id];
    if (registry->is_needed != NULL) {
        registry->is_needed[id] = true;
    }

    *op = entry->op;
    if (entry->op == NULL) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "this build of Runnel leaves out %s%s%s: add it to RUNNEL_OPERATORS",
                       entry->domain, entry->domain[0] != '\0' ? "." : "", entry->name);
    }
    return RN_OK;
}
