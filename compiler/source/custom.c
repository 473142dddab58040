/* Registering and finding a program's own operators. */
#include "compiler/source/custom.h"

#include "compiler/source/attributes.h"
#include "compiler/source/options.h"
#include "ops/registry.h"

#include <string.h>

static rn_status parse_attributes(const rn_attr *attrs, size_t count, rn_arena *arena, void *params)
{
    return rn_attributes_export(attrs, count, arena, params);
}

/* It is not pure, since nothing is known of what its callbacks do. */
static const rn_op custom_op = {
    RN_OP_INPUTS({RN_ANY_VALUE, RN_VARIADIC | RN_OPTIONAL}),
    .max_outputs = RN_ANY_COUNT,
    .params_size = sizeof(rn_attributes),
    .parse = parse_attributes,
    .infer = rn_custom_infer,
    .run = rn_custom_run,
    .stream = rn_custom_stream,
};

/* Puts a deep copy of `custom` at `*link`, ahead of what is there. */
static rn_status insert_custom(rn_custom **link, const rn_custom *custom, rn_arena *arena)
{
    rn_custom *copy = rn_arena_copy(arena, custom, 1, sizeof *custom);
    const char *domain = rn_arena_copy_string(arena, custom->op.domain);
    const char *name = rn_arena_copy_string(arena, custom->op.name);
    if (copy == NULL || domain == NULL || name == NULL) {
        return RN_FAIL_MEMORY();
    }

    copy->op.domain = domain;
    copy->op.name = name;
    copy->next = *link;
    *link = copy;
    return RN_OK;
}

rn_status rn_options_add_operator(rn_options *options, const char *domain, const char *name,
                                  rn_shape_fn *shape, rn_run_fn *run, void *user, unsigned flags)
{
    if (name == NULL || name[0] == '\0' || shape == NULL || run == NULL) {
        return RN_FAIL(RN_BAD_INPUT,
                       "an operator needs a name, a shape function and a run function");
    }
    if ((flags & ~(unsigned)RN_FRAME_BY_FRAME) != 0) {
        return RN_FAIL(RN_UNSUPPORTED, "the flags %#x of operator %s are not known", flags, name);
    }

    rn_custom custom = {custom_op, shape, run, user, flags, NULL};
    custom.op.domain = rn_domain_name(domain);
    custom.op.name = name;
    return insert_custom(&options->customs, &custom, &options->arena);
}

rn_status rn_customs_copy(rn_custom **copy, const rn_custom *customs, rn_arena *arena)
{
    *copy = NULL;
    for (; customs != NULL; customs = customs->next) {
        RN_TRY(insert_custom(copy, customs, arena));
        copy = &(*copy)->next;
    }
    return RN_OK;
}

const rn_op *rn_custom_find(const rn_custom *customs, const char *domain, const char *name)
{
    for (; customs != NULL; customs = customs->next) {
        if (strcmp(customs->op.name, name) == 0 && strcmp(customs->op.domain, domain) == 0) {
            return &customs->op;
        }
    }
    return NULL;
}
