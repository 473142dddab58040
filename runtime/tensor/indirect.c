/* Checking and copying strings and containers, with all that they point at. */
#include "runtime/tensor/indirect.h"

#include "runtime/base/integer.h"
#include "runtime/tensor/cache.h"

#include <stdalign.h>

enum {
    DEEPEST_NESTING = 32
};

static size_t padded(size_t size)
{
    return rn_size_round_up(size, alignof(max_align_t));
}

const rn_tensor *rn_tensor_item(const rn_tensor *container, size_t index)
{
    bool exists = rn_dtype_is_container(container->dtype) && index < rn_tensor_count(container);
    return exists ? ((const rn_tensor *const *)container->data)[index] : NULL;
}

/* Successive maps that share their keys, as the rows of a ZipMap do, share one copy of them. */
typedef struct {
    const rn_tensor *source;
    rn_tensor *copy;
} last_keys;

static bool is_keys(const rn_tensor *container, size_t index)
{
    return container->dtype == RN_DTYPE_MAP && index == RN_MAP_KEYS;
}

static size_t deep_bytes(const rn_tensor *tensor, last_keys *keys)
{
    size_t size = rn_tensor_bytes(tensor);
    size_t count = rn_dtype_is_indirect(tensor->dtype) ? rn_tensor_count(tensor) : 0;

    for (size_t i = 0; i < count; i++) {
        if (tensor->dtype == RN_STRING) {
            size = rn_size_add(size, rn_size_add(((const rn_string *)tensor->data)[i].length, 1));
            continue;
        }

        const rn_tensor *item = ((const rn_tensor *const *)tensor->data)[i];
        if (is_keys(tensor, i)) {
            if (item == keys->source) {
                continue;
            }
            keys->source = item;
        }
        size = rn_size_add(padded(size), padded(sizeof(rn_tensor)));
        size = rn_size_add(size, deep_bytes(item, keys));
    }
    return size;
}

size_t rn_tensor_deep_bytes(const rn_tensor *tensor)
{
    return deep_bytes(tensor, &(last_keys){0});
}

/* Returns the bytes that it used. */
static size_t move_deep(rn_tensor *tensor, char *memory, last_keys *keys)
{
    size_t used = rn_tensor_bytes(tensor);
    size_t count = rn_dtype_is_indirect(tensor->dtype) ? rn_tensor_count(tensor) : 0;
    tensor->data = used > 0 ? memcpy(memory, tensor->data, used) : memory;

    for (size_t i = 0; i < count; i++) {
        if (tensor->dtype == RN_STRING) {
            rn_string *string = (rn_string *)tensor->data + i;
            *rn_string_write(memory + used, *string) = '\0';
            string->bytes = memory + used;
            used += string->length + 1;
            continue;
        }

        rn_tensor **item = (rn_tensor **)tensor->data + i;
        rn_tensor *copy = (rn_tensor *)(memory + padded(used));
        if (is_keys(tensor, i)) {
            if (*item == keys->source) {
                *item = keys->copy;
                continue;
            }
            *keys = (last_keys){*item, copy};
        }
        *item = memcpy(copy, *item, sizeof *copy);
        used = padded(used) + padded(sizeof *copy);
        used += move_deep(copy, memory + used, keys);
    }
    return used;
}

void rn_tensor_move_deep(rn_tensor *tensor, void *memory)
{
    move_deep(tensor, memory, &(last_keys){0});
}

rn_status rn_tensor_move_to_buffer(rn_tensor *tensor, rn_buffer *buffer,
                                   const rn_allocator *allocator)
{
    RN_TRY(rn_buffer_reserve(buffer, allocator, rn_tensor_deep_bytes(tensor)));
    rn_tensor_move_deep(tensor, buffer->data);
    return RN_OK;
}

static rn_status check_strings(const rn_tensor *tensor)
{
    const rn_string *strings = tensor->data;
    for (size_t i = 0, count = rn_tensor_count(tensor); i < count; i++) {
        if (strings[i].bytes == NULL && strings[i].length > 0) {
            return RN_FAIL(RN_BAD_INPUT, "string %zu has a length, but its bytes are NULL", i);
        }
    }
    return RN_OK;
}

static rn_status check_map(const rn_tensor *map)
{
    const rn_tensor *keys = rn_tensor_item(map, RN_MAP_KEYS);
    const rn_tensor *values = rn_tensor_item(map, RN_MAP_VALUES);

    if (rn_tensor_count(map) != 2 || keys->rank != 1 || !rn_tensor_same_shape(keys, values) ||
        (keys->dtype != RN_I64 && keys->dtype != RN_STRING)) {
        return RN_FAIL(RN_BAD_INPUT, "a map has two items: a list of int64 or string keys, and a "
                                     "list of as many values");
    }
    return RN_OK;
}

rn_status rn_check_items_match(const rn_tensor *item, const rn_tensor *other)
{
    if (item->dtype != other->dtype) {
        return RN_FAIL(RN_BAD_INPUT, "a sequence mixes %s with %s", rn_dtype_name(item->dtype),
                       rn_dtype_name(other->dtype));
    }
    return RN_OK;
}

static rn_status check_deep(const rn_tensor *tensor, int depth)
{
    if (!rn_dtype_is_container(tensor->dtype)) {
        return tensor->dtype == RN_STRING ? check_strings(tensor) : rn_tensor_gather(tensor);
    }
    if (depth == DEEPEST_NESTING) {
        return RN_FAIL(RN_LIMIT, "containers may nest %d deep", DEEPEST_NESTING);
    }
    if (tensor->rank != 1 || (tensor->dtype == RN_DTYPE_OPTIONAL && tensor->shape[0] > 1)) {
        return RN_FAIL(RN_BAD_INPUT, "a container has rank 1, and an optional one item at most");
    }

    for (size_t i = 0; i < rn_tensor_count(tensor); i++) {
        const rn_tensor *item = rn_tensor_item(tensor, i);
        if (item == NULL) {
            return RN_FAIL(RN_BAD_INPUT, "item %zu is NULL", i);
        }

        if (tensor->dtype == RN_DTYPE_SEQUENCE) {
            RN_TRY(rn_check_items_match(rn_tensor_item(tensor, 0), item));
        }
        RN_TRY(check_deep(item, depth + 1));
    }
    return tensor->dtype == RN_DTYPE_MAP ? check_map(tensor) : RN_OK;
}

rn_status rn_tensor_check_deep(const rn_tensor *tensor)
{
    return check_deep(tensor, 0);
}

rn_tensor *rn_tensor_new_like(rn_arena *arena, const rn_tensor *description)
{
    rn_tensor *tensor = rn_arena_copy(arena, description, 1, sizeof *tensor);
    void *data = rn_arena_allocate_bulk(arena, rn_tensor_bytes(description));
    if (tensor == NULL || data == NULL) {
        return NULL;
    }

    tensor->data = data;
    return tensor;
}
