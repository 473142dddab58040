/* Finding a graph's caches, and deciding in each run where a present goes. */
#include "runtime/exec/caches.h"

enum {
    /* A cache that is fed back gets room for half as many tokens again, and these. */
    SPARE_TOKENS = 32
};

static bool is_marked(const rn_use *use, unsigned flag)
{
    const rn_node *node = use->node;
    return node->op != &rn_sink_op && use->index < node->input_count &&
           (rn_op_input(node->op, use->index)->flags & flag) != 0;
}

/* The one use that is not marked with `flag` and reads the data; NULL for none or several. */
static const rn_use *only_use_without(const rn_value *value, unsigned flag)
{
    const rn_use *found = NULL;
    for (const rn_use *use = value->uses; use != NULL; use = use->next) {
        if (is_marked(use, flag) ||
            (use->node->op != &rn_sink_op && rn_node_is_settled(use->node))) {
            continue;
        }
        if (found != NULL) {
            return NULL;
        }
        found = use;
    }
    return found;
}

bool rn_value_may_have_room(const rn_value *value)
{
    const rn_use *use = only_use_without(value, RN_ROOMY);
    return use != NULL && use->node->op == &rn_sink_op && value->fact.rank == RN_CACHE_RANK;
}

const rn_use *rn_find_present(const rn_value *input)
{
    const rn_use *use = only_use_without(input, 0);
    if (use == NULL || !is_marked(use, RN_EXTENDED) || input->fact.data != NULL ||
        !rn_value_may_have_room(use->node->outputs[0])) {
        return NULL;
    }
    return only_use_without(use->node->outputs[0], RN_ROOMY);
}

bool rn_past_slides(const rn_value *past)
{
    const rn_use *use = only_use_without(past, 0);
    return use != NULL && is_marked(use, RN_SLIDING);
}

static void replace(rn_cache **held, rn_cache *cache)
{
    rn_cache *old = *held;
    *held = rn_cache_hold(cache);
    rn_cache_let_go(old);
}

void rn_keeper_set_past(rn_cache_keeper *keeper, rn_cache *cache)
{
    /* Where each run must copy, two caches take turns. */
    if (cache != NULL && cache == keeper->present && rn_cache_has_one_holder(keeper->past)) {
        replace(&keeper->present, keeper->past);
    }
    replace(&keeper->past, cache);
}

void rn_keeper_begin_run(rn_cache_keeper *keeper)
{
    keeper->is_extended = false;
    if (keeper->present == keeper->past) {
        replace(&keeper->present, NULL);
    }
}

static rn_status reserve(rn_cache_keeper *keeper, const rn_allocator *allocator, size_t needed,
                         size_t wanted)
{
    if (rn_cache_has_one_holder(keeper->present) && keeper->present->capacity >= needed) {
        return RN_OK;
    }

    replace(&keeper->present, NULL);
    keeper->present = rn_cache_create(allocator, wanted);
    return keeper->present != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_keeper_reserve(rn_cache_keeper *keeper, const rn_allocator *allocator,
                            const rn_tensor *present)
{
    return reserve(keeper, allocator, rn_tensor_bytes(present), rn_tensor_bytes(present));
}

/* The room that a present gets in a cache that is large enough for it. */
static int64_t room_in(const rn_cache *cache, const rn_tensor *present, bool wants_room)
{
    return wants_room ? (int64_t)(cache->capacity / rn_cache_token_bytes(present))
                      : present->shape[RN_TOKEN_AXIS];
}

static bool extend_in_place(const rn_cache_keeper *keeper, const rn_tensor *past,
                            const rn_tensor *present, int64_t first_changed)
{
    rn_cache *cache = keeper->past;
    int64_t length = past->shape[RN_TOKEN_AXIS];
    int64_t new_length = present->shape[RN_TOKEN_AXIS];
    bool only_appends = first_changed >= length;

    if (!rn_cache_has_one_holder(cache)) {
        return cache != NULL && only_appends && rn_cache_claim(cache, length, new_length);
    }
    bool may_overwrite = keeper->owns_past && first_changed != RN_DROPS_TOKENS;
    if (!(only_appends || may_overwrite) || cache->capacity < rn_tensor_bytes(present)) {
        return false;
    }

    if (cache->room < new_length || (cache->room > new_length && !keeper->wants_room)) {
        int64_t room = room_in(cache, present, keeper->wants_room);
        rn_cache_move(past, cache->bytes, room, cache->bytes, cache->room);
        cache->room = room;
    }
    atomic_store(&cache->filled, new_length);
    return true;
}

/* A present is dense until it is fed back, since a caller who does not do so will read it. */
static rn_status start_afresh(rn_cache_keeper *keeper, const rn_allocator *allocator,
                              const rn_tensor *past, const rn_tensor *present)
{
    int64_t length = present->shape[RN_TOKEN_AXIS];
    bool will_grow =
        (keeper->past != NULL || keeper->owns_past) && length > past->shape[RN_TOKEN_AXIS];

    size_t tokens = (size_t)(will_grow ? length + length / 2 + SPARE_TOKENS : length);
    RN_TRY(reserve(keeper, allocator, rn_tensor_bytes(present),
                   rn_size_mul(tokens, rn_cache_token_bytes(present))));

    keeper->present->room = room_in(keeper->present, present, will_grow && keeper->wants_room);
    atomic_store(&keeper->present->filled, length);
    return RN_OK;
}

rn_status rn_keeper_extend(rn_cache_keeper *keeper, const rn_allocator *allocator,
                           const rn_tensor *past, rn_tensor *present, int64_t first_changed)
{
    if (keeper->shares_buffer && rn_tensor_same_shape(past, present)) {
        present->data = past->data;
        return RN_OK;
    }

    if (extend_in_place(keeper, past, present, first_changed)) {
        replace(&keeper->present, keeper->past);
    } else {
        RN_TRY(start_afresh(keeper, allocator, past, present));
    }

    keeper->is_extended = true;
    present->data = keeper->present->bytes;
    return RN_OK;
}

void rn_keeper_release(rn_cache_keeper *keeper)
{
    replace(&keeper->past, NULL);
    replace(&keeper->present, NULL);
}
