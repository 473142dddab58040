/* Finding what a source's nodes call. */
#include "compiler/import/resolve.h"

#include "compiler/import/upgrade.h"
#include "ops/registry.h"

#include <string.h>

static int64_t find_opset(const rn_source_opset *opsets, size_t count, const char *domain)
{
    int64_t version = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(opsets[i].domain, domain) == 0) {
            version = RN_MAX(version, opsets[i].version);
        }
    }
    return version;
}

static uint64_t hash_function(const rn_source_function *function)
{
    uint64_t hash = rn_hash_text(0, function->domain);
    return rn_hash_text(rn_hash_text(hash, function->name), function->overload);
}

static bool is_same_function(const void *item, const void *key)
{
    const rn_source_function *one = item;
    const rn_source_function *other = key;
    return strcmp(one->name, other->name) == 0 && strcmp(one->domain, other->domain) == 0 &&
           strcmp(one->overload, other->overload) == 0;
}

static const rn_source_function *find_function(const rn_source *source,
                                               const rn_source_function *wanted)
{
    return rn_table_find(&source->function_index, hash_function(wanted), is_same_function, wanted);
}

rn_status rn_index_functions(rn_source *source)
{
    for (size_t i = 0; i < source->function_count; i++) {
        const rn_source_function *function = &source->functions[i];
        if (find_function(source, function) == NULL &&
            !rn_table_add(&source->function_index, &source->arena, hash_function(function),
                          (void *)function)) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

rn_callee rn_resolve(const rn_source *source, const rn_options *options,
                     const rn_source_function *within, const rn_source_node *node)
{
    rn_callee callee = {.op = rn_custom_find(options->customs, node->domain, node->type)};
    if (callee.op != NULL) {
        callee.is_custom = true;
        return callee;
    }

    if (within != NULL) {
        callee.opset = find_opset(within->opsets, within->opset_count, node->domain);
    }
    if (within != NULL && callee.opset == 0) {
        callee.opset = find_opset(within->file_opsets, within->file_opset_count, node->domain);
    }
    if (callee.opset == 0) {
        callee.opset = find_opset(source->opsets, source->opset_count, node->domain);
    }

    /* ONNX Runtime takes a domain that is not imported to be at its newest, and tools rely on it.
     */
    if (callee.opset == 0 && source->opset_count > 0) {
        callee.opset = rn_latest_opset(node->domain);
    }

    if (source->function_count > 0) {
        rn_source_function wanted = {node->domain, node->type, .overload = node->overload};
        callee.function = find_function(source, &wanted);
        if (callee.function != NULL) {
            return callee;
        }
    }

    callee.id = rn_successor_of(node->domain, node->type);
    callee.is_retired = callee.id != RN_NO_ID;
    callee.id = callee.is_retired ? callee.id : rn_operator_find(node->domain, node->type);
    callee.op = rn_operator(callee.id);
    return callee;
}
