/* Choices for loading a model. */
#include "compiler/source/options.h"

#include "compiler/source/source.h"
#include "ops/registry.h"
#include "runnel/load.h"
#include "runtime/base/interrupt.h"
#include "runtime/base/thread_pool.h"
#include "runtime/os/quota.h"
#include "runtime/tensor/indirect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

rn_status rn_options_create(rn_options **options)
{
    *options = calloc(1, sizeof **options);
    return *options != NULL ? RN_OK : RN_FAIL_MEMORY();
}

void rn_options_free(rn_options *options)
{
    if (options != NULL) {
        rn_thread_pool_free(options->thread_pool);
        rn_arena_release(&options->arena);
        free(options);
    }
}

rn_status rn_options_set_threads(rn_options *options, int threads)
{
    RN_TRY(rn_check_thread_count(threads));
    options->threads = threads;
    return RN_OK;
}

void rn_options_set_thread_pool(rn_options *options, rn_thread_pool *pool)
{
    rn_thread_pool *earlier = options->thread_pool;
    options->thread_pool = rn_thread_pool_retain(pool);
    rn_thread_pool_free(earlier);
}

void rn_options_set_device(rn_options *options, const rn_device *device)
{
    options->device = device;
    options->has_chosen_device = true;
}

rn_status rn_options_suggest_device(rn_options *options, const char *name)
{
    return options->has_chosen_device ? RN_OK : rn_device_find(name, &options->device);
}

rn_status rn_options_set_opset(rn_options *options, int opset)
{
    if (opset < 0 || opset > rn_latest_opset("")) {
        return RN_FAIL(RN_UNSUPPORTED, "the opset is %d, but this release of Runnel knows 1 to %d",
                       opset, rn_latest_opset(""));
    }
    options->opset = opset;
    return RN_OK;
}

int rn_options_opset(const rn_options *options)
{
    enum {
        OPSET_OF_FIRST_RELEASE = 27
    };
    return options->opset != 0 ? options->opset : OPSET_OF_FIRST_RELEASE;
}

void rn_options_set_optimize(rn_options *options, bool optimize)
{
    options->only_lowers = !optimize;
}

void rn_options_set_isa(rn_options *options, rn_isa isa)
{
    options->isa = isa;
}

void rn_options_set_gemm(rn_options *options, rn_gemm_choice choice)
{
    options->gemm = choice;
}

void rn_options_set_half_caches(rn_options *options, bool half_caches)
{
    options->has_half_caches = half_caches;
}

void rn_options_set_map_files(rn_options *options, bool map_files)
{
    options->maps_files = map_files;
}

void rn_options_set_allocator(rn_options *options, rn_allocate_fn *allocate, rn_release_fn *release,
                              void *user)
{
    options->allocator = (rn_allocator){allocate, release, user, NULL};
}

void rn_options_set_memory_limit(rn_options *options, size_t bytes)
{
    options->memory_limit = bytes;
}

size_t rn_options_memory_limit(const rn_options *options)
{
    /* A process that took all of the memory would be killed before it reached the limit. */
    bool is_set = options != NULL && options->memory_limit > 0;
    return is_set ? options->memory_limit : rn_memory_size() / 4 * 3;
}

rn_status rn_options_set_load_time_limit(rn_options *options, double seconds)
{
    return rn_time_limit_from_seconds(seconds, &options->load_time_limit_ns);
}

rn_status rn_options_open_allocator(const rn_options *options, rn_allocator *allocator)
{
    *allocator = rn_options_allocator(options);
    return rn_allocator_open_budget(allocator, rn_options_memory_limit(options));
}

rn_status rn_options_set_data_folder(rn_options *options, const char *path)
{
    const char *copy = rn_arena_copy_string(&options->arena, path);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }
    options->data_folder = copy;
    return RN_OK;
}

void rn_options_set_cache_listener(rn_options *options, rn_cache_listener_fn *listener, void *user)
{
    options->cache_listener = listener;
    options->cache_listener_user = user;
}

const char *rn_options_data_folder(const rn_options *options)
{
    return options != NULL ? options->data_folder : NULL;
}

/* Puts a deep copy of `pin` at `*link`, ahead of what is there. */
static rn_status insert_pin(rn_pin **link, const rn_pin *pin, rn_arena *arena)
{
    rn_pin *copy = rn_arena_copy(arena, pin, 1, sizeof *pin);
    const char *name = rn_arena_copy_string(arena, pin->name);
    void *data = rn_arena_allocate(arena, rn_tensor_deep_bytes(&pin->tensor), 1);
    if (copy == NULL || name == NULL || data == NULL) {
        return RN_FAIL_MEMORY();
    }

    copy->name = name;
    rn_tensor_move_deep(&copy->tensor, data);
    copy->next = *link;
    *link = copy;
    return RN_OK;
}

static rn_status insert_size(rn_options *options, const rn_pin *pin)
{
    if (pin->size < 0) {
        return RN_FAIL(RN_BAD_INPUT, "\"%s\" cannot be pinned to a negative size", pin->name);
    }
    return insert_pin(&options->dim_pins, pin, &options->arena);
}

rn_status rn_options_pin_dim(rn_options *options, const char *symbol, int64_t size)
{
    return insert_size(options, &(rn_pin){.name = symbol, .size = size});
}

rn_status rn_options_supply_dim(rn_options *options, const char *symbol, int64_t size)
{
    return insert_size(options, &(rn_pin){.name = symbol, .size = size, .may_be_unused = true});
}

static rn_status insert_tensor(rn_pin **link, const char *name, const rn_tensor *value,
                               rn_arena *arena)
{
    RN_TRY(rn_tensor_check_deep(value));
    return insert_pin(link, &(rn_pin){.name = name, .tensor = *value}, arena);
}

rn_status rn_options_pin_input(rn_options *options, const char *name, const rn_tensor *value)
{
    return insert_tensor(&options->input_pins, name, value, &options->arena);
}

rn_status rn_options_supply_weight(rn_options *options, const char *name, const rn_tensor *value)
{
    return insert_tensor(&options->weights, name, value, &options->arena);
}

rn_status rn_options_supply_data_file(rn_options *options, const char *location, const void *bytes,
                                      size_t size)
{
    rn_tensor contents;
    RN_TRY(rn_tensor_describe(&contents, RN_U8, (int64_t[]){(int64_t)size}, 1));
    contents.data = (void *)bytes;
    return insert_tensor(&options->data_files, location, &contents, &options->arena);
}

void rn_options_clear_pins(rn_options *options)
{
    options->dim_pins = NULL;
    options->input_pins = NULL;
}

/* Puts a deep copy of `request` at the end of a list. */
static rn_status append_request(rn_gradient_request **link, const rn_gradient_request *request,
                                rn_arena *arena)
{
    rn_gradient_request copy = {
        .name = rn_arena_copy_string(arena, request->name),
        .y = rn_arena_copy_string(arena, request->y),
        .x = rn_arena_copy_string(arena, request->x),
        .seed = rn_arena_copy_string(arena, request->seed),
    };
    if (copy.name == NULL || copy.y == NULL || copy.x == NULL || copy.seed == NULL) {
        return RN_FAIL_MEMORY();
    }

    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = rn_arena_copy(arena, &copy, 1, sizeof copy);
    return *link != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_options_add_gradient(rn_options *options, const char *name, const char *y,
                                  const char *x, const char *seed)
{
    static const char suffix[] = "_grad";

    if (y == NULL || x == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a gradient needs the names of both y and x");
    }
    if ((name != NULL && name[0] == '\0') || (seed != NULL && seed[0] == '\0')) {
        return RN_FAIL(RN_BAD_INPUT, "the name of a gradient or of its seed cannot be empty");
    }

    if (name == NULL) {
        size_t size = strlen(x) + sizeof suffix;
        char *joined = RN_ARENA_NEW(&options->arena, char, size);
        if (joined == NULL) {
            return RN_FAIL_MEMORY();
        }
        snprintf(joined, size, "%s%s", x, suffix);
        name = joined;
    }

    rn_gradient_request request = {.name = name, .y = y, .x = x, .seed = seed != NULL ? seed : ""};
    return append_request(&options->gradients, &request, &options->arena);
}

static rn_status copy_pins(rn_pin **link, const rn_pin *pins, rn_arena *arena)
{
    *link = NULL;
    for (; pins != NULL; pins = pins->next) {
        RN_TRY(insert_pin(link, pins, arena));
        link = &(*link)->next;
    }
    return RN_OK;
}

rn_status rn_options_copy(rn_options *copy, const rn_options *options, rn_arena *arena)
{
    *copy = options != NULL ? *options : (rn_options){0};
    copy->arena = (rn_arena){0};
    copy->data_folder = NULL;
    copy->weights = NULL;
    copy->data_files = NULL;
    rn_thread_pool_retain(copy->thread_pool);

    if (copy->cache_folder != NULL) {
        copy->cache_folder = rn_arena_copy_string(arena, copy->cache_folder);
        RN_TRY(copy->cache_folder != NULL ? RN_OK : RN_FAIL_MEMORY());
    }

    const rn_gradient_request *request = copy->gradients;
    for (copy->gradients = NULL; request != NULL; request = request->next) {
        RN_TRY(append_request(&copy->gradients, request, arena));
    }

    RN_TRY(rn_customs_copy(&copy->customs, copy->customs, arena));
    RN_TRY(copy_pins(&copy->dim_pins, copy->dim_pins, arena));
    return copy_pins(&copy->input_pins, copy->input_pins, arena);
}

rn_status rn_options_copy_supplies(rn_options *copy, const rn_options *options, rn_arena *arena)
{
    RN_TRY(copy_pins(&copy->weights, options->weights, arena));
    return copy_pins(&copy->data_files, options->data_files, arena);
}

static rn_status copy_for_loader(rn_options *copy, const rn_options *source)
{
    RN_TRY(rn_options_copy_supplies(copy, source, &copy->arena));
    return source->data_folder != NULL ? rn_options_set_data_folder(copy, source->data_folder)
                                       : RN_OK;
}

rn_status rn_options_clone(const rn_options *source, rn_options **options)
{
    RN_TRY(rn_options_create(options));

    rn_status status = rn_options_copy(*options, source, &(*options)->arena);
    if (status == RN_OK && source != NULL) {
        status = copy_for_loader(*options, source);
    }

    if (status != RN_OK) {
        rn_options_free(*options);
        *options = NULL;
    }
    return status;
}

const rn_pin *rn_pin_find(const rn_pin *pins, const char *name)
{
    while (pins != NULL && strcmp(pins->name, name) != 0) {
        pins = pins->next;
    }
    return pins;
}
