/* Looking names up, and turning those of enclosing graphs into captures. */
#include "compiler/import/namespace.h"

typedef struct {
    const char *name;
    rn_value *value;
} binding;

rn_status rn_namespace_define(rn_namespace *scope, const char *name, rn_value *value)
{
    if (rn_table_find_named(&scope->names, name) != NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "the value \"%s\" is defined twice", name);
    }

    binding *entry = rn_arena_copy(scope->work, &(binding){name, value}, 1, sizeof *entry);
    if (entry == NULL || !rn_table_add_named(&scope->names, scope->work, entry)) {
        return RN_FAIL_MEMORY();
    }
    return RN_OK;
}

rn_status rn_namespace_define_new(rn_namespace *scope, const char *name, rn_value **value)
{
    /* Each call of a function has values of the same names, so those would name nothing. */
    *value = rn_graph_new_value(scope->graph, scope->function == NULL ? name : NULL);
    return *value != NULL ? rn_namespace_define(scope, name, *value) : RN_FAIL_MEMORY();
}

rn_value *rn_namespace_own(const rn_namespace *scope, const char *name)
{
    const binding *entry = rn_table_find_named(&scope->names, name);
    return entry != NULL ? entry->value : NULL;
}

rn_status rn_namespace_find(rn_namespace *scope, const char *name, rn_value **value)
{
    const binding *entry = rn_table_find_named(&scope->names, name);
    *value = entry != NULL ? entry->value : NULL;
    if (entry != NULL || name[0] == '\0') {
        return RN_OK;
    }
    if (scope->enclosing == NULL) {
        return RN_FAIL(RN_INVALID_MODEL, "no input, weight or node gives the value \"%s\"", name);
    }

    rn_value *outer = NULL;
    RN_TRY(rn_namespace_find(scope->enclosing, name, &outer));
    if (outer == NULL) {
        return RN_OK;
    }

    RN_TRY(rn_namespace_define_new(scope, name, value));
    rn_capture capture = {.outer = outer, .inner = *value, .next = scope->captures};
    scope->captures = rn_arena_copy(scope->work, &capture, 1, sizeof capture);
    scope->capture_count++;
    return scope->captures != NULL ? RN_OK : RN_FAIL_MEMORY();
}
