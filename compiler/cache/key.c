/* Digests of options and of descriptions. Both are trees, so a walk needs no memory. */
#include "compiler/cache/key.h"

#include "compiler/cache/described.h"
#include "compiler/model.h"
#include "generated/build_digest.h"
#include "ops/kernels/kernels.h"

#include <string.h>

enum {
    /* Tensors may overlap in their file, and would then take far longer to digest than to read. */
    MOST_READS_OF_A_BYTE = 8
};

typedef struct {
    rn_members members; /* first, so that its callback can find the rest */
    rn_digest *digest;
    const rn_custom *customs;
    size_t bytes_left;
} digester;

static void add_bytes(digester *state, const void *bytes, size_t size)
{
    if (size > state->bytes_left) {
        state->members.refusal = "its weights share the same bytes many times over";
        return;
    }
    state->bytes_left -= size;
    rn_digest_add(state->digest, bytes, size);
}

static void follow(digester *state, const rn_member *pointer)
{
    const char *target = rn_member_target(pointer);
    if (pointer->type == &rn_bytes_type && target != NULL) {
        add_bytes(state, target, pointer->count);
        return;
    }

    size_t count = target != NULL ? pointer->count : SIZE_MAX;
    rn_digest_add(state->digest, &count, sizeof count);
    if (target != NULL) {
        rn_list_array(&state->members, NULL, target, pointer->type, count);
    }
}

/* Folding could leave the results of such an operator in the graph, and no key covers its code. */
static void check_node(digester *state, const rn_source_node *node)
{
    if (rn_custom_find(state->customs, node->domain, node->type) != NULL) {
        state->members.refusal = "it has a custom operator";
    }
}

static void visit(rn_members *members, const rn_member *member)
{
    digester *state = (digester *)members;

    if (member->kind < RN_TYPE_STRUCT) {
        size_t count = member->is_array ? member->count : 1;
        rn_digest_add(state->digest, member->address, count * member->size);
    } else if (member->kind == RN_TYPE_POINTER && !member->is_array) {
        follow(state, member);
    } else {
        if (member->type == &rn_source_node_type && !member->is_array) {
            check_node(state, member->address);
        }
        rn_list_inside(members, member);
    }
}

static rn_status add_object(digester state, const void *object, const rn_type *type)
{
    state.members = (rn_members){.visit = visit, .attribute_graph = &rn_source_graph_type};
    rn_list_member(&state.members, NULL, object, type);

    const char *refusal = state.members.refusal;
    return refusal != NULL ? RN_FAIL(RN_UNSUPPORTED, "%s", refusal) : RN_OK;
}

static void add_text(rn_digest *key, const char *text)
{
    rn_digest_add(key, text, strlen(text));
}

rn_status rn_key_start(const rn_options *options, rn_digest *key)
{
    const rn_kernels *kernels = NULL;
    RN_TRY(rn_choose_kernels(options, &kernels));

    *key = (rn_digest){0};
    add_text(key, RN_BUILD_DIGEST);
    add_text(key, kernels->name);
    for (const rn_custom *custom = options->customs; custom != NULL; custom = custom->next) {
        add_text(key, custom->op.domain != NULL ? custom->op.domain : "");
        add_text(key, custom->op.name);
    }
    return add_object((digester){.digest = key, .bytes_left = SIZE_MAX}, options, &rn_options_type);
}

rn_status rn_key_add_source(const rn_options *options, const rn_source *source, rn_digest *key)
{
    /* A builder's names are read at each use, so small ones must always have room. */
    size_t held = source->stored_bytes + source->arena.total + source->arena.loose_total;
    size_t allowed = RN_MAX(rn_size_mul(held, MOST_READS_OF_A_BYTE), (size_t)1 << 24);

    digester state = {.digest = key, .customs = options->customs, .bytes_left = allowed};
    return add_object(state, source, &rn_source_type);
}
