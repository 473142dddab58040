/*
 * A node is looked up by three hashes of its constants, each dearer than the last. Each hash stands
 * for the first node that had it, so no node is compared with more than three others.
 */
#include "compiler/pack/twins.h"

#include <string.h>

enum {
    SAMPLE_SIZE = 64
};

typedef enum {
    BY_ADDRESS, /* finds a weight that many nodes read */
    BY_SAMPLE,  /* finds equal copies, and shows most weights to be new */
    BY_CONTENTS,
} hash_kind;

/* What `prepare` reads of a node. */
typedef struct {
    const rn_node *node;
    void *params;
    void *tag;
} candidate;

/* NULL for an input that is absent, or that `prepare` does not read. */
static const rn_fact *operand_of(const rn_node *node, int index)
{
    bool is_read = index < 32 && (node->op->packer->inputs >> index & 1) != 0;
    return is_read && node->inputs[index] != NULL ? &node->inputs[index]->fact : NULL;
}

static uint64_t hash_constant(uint64_t hash, const rn_fact *fact, hash_kind kind)
{
    hash = rn_hash(hash, &fact->dtype, sizeof fact->dtype);
    for (int axis = 0; axis < fact->rank; axis++) {
        hash = rn_hash(hash, &fact->shape[axis].constant, sizeof(int64_t));
    }

    if (kind == BY_ADDRESS) {
        return rn_hash(hash, &fact->data, sizeof fact->data);
    }
    size_t size = rn_fact_bytes(fact);
    return rn_hash(hash, fact->data, kind == BY_SAMPLE ? RN_MIN(size, SAMPLE_SIZE) : size);
}

static uint64_t hash_candidate(const candidate *entry, hash_kind kind)
{
    const rn_node *node = entry->node;
    uint64_t hash = rn_hash((uintptr_t)node->op + kind, entry->params, node->op->params_size);

    for (int i = 0; i < node->input_count; i++) {
        const rn_fact *fact = operand_of(node, i);
        if (fact != NULL && fact->data != NULL) {
            hash = hash_constant(hash, fact, kind);
        }
    }
    return hash;
}

static bool is_same_operand(const rn_fact *one, const rn_fact *other)
{
    if (one == NULL || other == NULL) {
        return one == other;
    }
    if (one->data == NULL || other->data == NULL) {
        return one->data == other->data && one->dtype == other->dtype;
    }
    return one->dtype == other->dtype && rn_fact_same_shape(one, other) &&
           (one->data == other->data || memcmp(one->data, other->data, rn_fact_bytes(one)) == 0);
}

static bool are_twins(const candidate *one, const candidate *other)
{
    const rn_node *node = one->node;
    bool is_same = node->op == other->node->op && node->input_count == other->node->input_count &&
                   memcmp(one->params, other->params, node->op->params_size) == 0;

    for (int i = 0; is_same && i < node->input_count; i++) {
        is_same = is_same_operand(operand_of(node, i), operand_of(other->node, i));
    }
    return is_same;
}

static bool is_any(const void *item, const void *key)
{
    (void)item;
    (void)key;
    return true;
}

static rn_status look_up(rn_twins *twins, candidate *entry)
{
    for (hash_kind kind = BY_ADDRESS; kind <= BY_CONTENTS; kind++) {
        uint64_t hash = hash_candidate(entry, kind);
        const candidate *first = rn_table_find(&twins->known, hash, is_any, NULL);

        if (first != NULL && are_twins(first, entry)) {
            entry->tag = first->tag;
            break;
        }
        if (first == NULL && !rn_table_add(&twins->known, twins->arena, hash, entry)) {
            return RN_FAIL_MEMORY();
        }
        if (first == NULL && kind == BY_SAMPLE) {
            break;
        }
    }
    return RN_OK;
}

rn_status rn_twins_add(rn_twins *twins, const rn_node *node, void **tag)
{
    candidate *entry = RN_ARENA_NEW(twins->arena, candidate, 1);
    void *params = rn_arena_copy(twins->arena, node->params, 1, node->op->params_size);
    if (entry == NULL || params == NULL) {
        return RN_FAIL_MEMORY();
    }

    if (node->op->packer->clear_unread != NULL) {
        node->op->packer->clear_unread(params);
    }
    *entry = (candidate){node, params, *tag};

    RN_TRY(look_up(twins, entry));
    *tag = entry->tag;
    return RN_OK;
}
