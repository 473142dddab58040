/* A model's cache of variants. No caller can see it change, so the model still counts as const. */
#include "runtime/exec/model.h"

#include <string.h>

/* So many variants that nothing uses are kept, for callers that take turns with a few of them. */
enum {
    MOST_IDLE_VARIANTS = 4
};

void rn_executable_free(rn_executable *executable, const rn_allocator *allocator)
{
    if (executable != NULL) {
        for (rn_region_params *region = executable->regions; region != NULL;
             region = region->next) {
            region->device->functions->free_region(region->prepared);
        }
        rn_arena_release(&executable->dims.arena);
        rn_arena_release(&executable->packed);
        rn_arena_release(&executable->arena);
        rn_release(allocator, executable);
    }
}

bool rn_executable_is_variant(const rn_executable *executable, const rn_variant *variant)
{
    if (executable->key_size != variant->key_size) {
        return false;
    }
    return memcmp(executable->key, variant->key, variant->key_size) == 0 ||
           (variant->is_served_by != NULL && variant->is_served_by(variant->user, executable));
}

/* The list has the latest used first. */
static void drop_idle_variants(rn_model *model)
{
    size_t idle = 0;
    for (rn_executable **link = &model->variants; *link != NULL;) {
        rn_executable *executable = *link;
        if (atomic_load(&executable->users) == 0 && ++idle >= MOST_IDLE_VARIANTS) {
            *link = executable->next;
            rn_executable_free(executable, &model->allocator);
        } else {
            link = &executable->next;
        }
    }
}

static void hold_as_latest(rn_model *model, rn_executable *executable)
{
    executable->next = model->variants;
    model->variants = executable;
    rn_executable_hold(executable);
}

static rn_executable *find(rn_model *model, const rn_variant *variant)
{
    rn_executable **link = &model->variants;
    while (*link != NULL && !rn_executable_is_variant(*link, variant)) {
        link = &(*link)->next;
    }

    rn_executable *found = *link;
    if (found != NULL) {
        *link = found->next;
        hold_as_latest(model, found);
    }
    return found;
}

static rn_status find_or_build(rn_model *model, const rn_variant *variant, rn_executable **found)
{
    *found = find(model, variant);
    if (*found == NULL) {
        drop_idle_variants(model);
        RN_TRY(model->build_variant(model, variant, found));
        hold_as_latest(model, *found);
    }
    return RN_OK;
}

rn_status rn_model_variant(const rn_model *model, const rn_variant *variant,
                           const rn_executable **executable)
{
    rn_model *shared = (rn_model *)model;
    rn_executable *found = NULL;

    rn_lock_take(&shared->variants_lock);
    rn_status status = find_or_build(shared, variant, &found);
    rn_lock_give_back(&shared->variants_lock);

    *executable = found;
    return status;
}

const rn_executable *rn_model_find_variant(const rn_model *model, const rn_variant *variant)
{
    rn_model *shared = (rn_model *)model;

    rn_lock_take(&shared->variants_lock);
    const rn_executable *found = find(shared, variant);
    rn_lock_give_back(&shared->variants_lock);
    return found;
}

rn_status rn_model_draft(const rn_model *model, rn_variant variant, rn_executable **draft)
{
    rn_model *shared = (rn_model *)model;
    variant.is_draft = true;

    rn_lock_take(&shared->variants_lock);
    rn_status status = shared->build_variant(shared, &variant, draft);
    rn_lock_give_back(&shared->variants_lock);
    return status;
}

void rn_executable_hold(const rn_executable *executable)
{
    atomic_fetch_add(&((rn_executable *)executable)->users, 1);
}

void rn_executable_let_go(const rn_executable *executable)
{
    atomic_fetch_sub(&((rn_executable *)executable)->users, 1);
}

static bool is_same_shape(const void *item, const void *key)
{
    const rn_tensor *kept = item;
    const rn_tensor *wanted = key;
    return kept->dtype == wanted->dtype && kept->rank == wanted->rank &&
           memcmp(kept->shape, wanted->shape, (size_t)kept->rank * sizeof kept->shape[0]) == 0;
}

const rn_tensor *rn_model_keep_shape(const rn_model *model, const rn_tensor *shape)
{
    rn_model *shared = (rn_model *)model;
    uint64_t hash = rn_hash(shape->dtype, shape->shape, (size_t)shape->rank * sizeof(int64_t));

    rn_tensor *kept = rn_table_find(&shared->kept_shapes, hash, is_same_shape, shape);
    if (kept != NULL) {
        return kept;
    }

    kept = rn_arena_copy(shared->arena, shape, 1, sizeof *shape);
    return kept != NULL && rn_table_add(&shared->kept_shapes, shared->arena, hash, kept) ? kept
                                                                                         : NULL;
}
