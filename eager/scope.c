/* A scope's life, memory and failure. */
#include "eager/scope.h"

#include "compiler/source/options.h"
#include "ops/kernels/kernels.h"
#include "ops/registry.h"

/* A result whose memory is not the scope's own, and so must be let go of. */
typedef struct rn_device_result {
    rn_cached_tensor value;
    struct rn_device_result *next;
} device_result;

static void drop_device_results(rn_scope *scope)
{
    for (; scope->device_results != NULL; scope->device_results = scope->device_results->next) {
        rn_device_memory_hold(&scope->device_results->value.memory, NULL);
    }
}

static rn_status set_up(rn_scope *scope, const rn_options *options)
{
    rn_generator_start_unseeded(&scope->own_generator);
    rn_scope_set_generator(scope, NULL);

    scope->shared_pool = rn_thread_pool_retain(options->thread_pool);
    scope->own_pool.allocator = scope->setup.allocator;
    scope->machine.thread_pool = scope->shared_pool != NULL ? scope->shared_pool : &scope->own_pool;
    scope->idle_threads = options->threads;
    scope->opset = rn_options_opset(options);
    scope->machine.operators = rn_operators;

    scope->machine.gemm = options->gemm;
    RN_TRY(rn_kernels_select(options->isa, &scope->machine.kernels));
    return rn_customs_copy(&scope->customs, options->customs, &scope->setup);
}

rn_status rn_scope_create(const rn_options *options, rn_scope **scope)
{
    rn_arena arena = {0};
    *scope = NULL;
    RN_TRY(rn_options_open_allocator(options, &arena.allocator));

    *scope = rn_allocate(&arena.allocator, sizeof **scope);
    if (*scope == NULL) {
        rn_allocator_close_budget(&arena.allocator);
        return RN_FAIL_MEMORY();
    }

    **scope = (rn_scope){.setup = arena, .results = arena, .work = arena, .dims.arena = arena};
    rn_status status = set_up(*scope, options != NULL ? options : &(rn_options){0});
    if (status != RN_OK) {
        rn_scope_free(*scope);
        *scope = NULL;
    }
    return status;
}

void rn_scope_free(rn_scope *scope)
{
    if (scope == NULL) {
        return;
    }

    rn_allocator allocator = scope->setup.allocator;
    drop_device_results(scope);
    rn_workers_free(scope->machine.workers);
    rn_thread_pool_free(scope->shared_pool);
    rn_arena_release(&scope->dims.arena);
    rn_arena_release(&scope->work);
    rn_arena_release(&scope->results);
    rn_arena_release(&scope->setup);
    rn_release(&allocator, scope);
    rn_allocator_close_budget(&allocator);
}

void rn_scope_reset(rn_scope *scope)
{
    drop_device_results(scope);
    rn_arena_reset(&scope->results);
    scope->failure.status = RN_OK;
    scope->failure.message[0] = '\0';
}

rn_status rn_scope_status(const rn_scope *scope)
{
    return rn_failure_report(&scope->failure);
}

const char *rn_scope_message(const rn_scope *scope)
{
    return scope->failure.message;
}

bool rn_scope_check(rn_scope *scope, rn_status status)
{
    return rn_failure_note(&scope->failure, status);
}

rn_status rn_scope_keep(rn_scope *scope, const rn_tensor *tensor, rn_tensor **kept)
{
    *kept = NULL;
    if (rn_scope_takes(scope, tensor)) {
        rn_scope_check(scope, rn_tensor_clone(tensor, kept));
    }
    return rn_scope_status(scope);
}

void rn_scope_set_generator(rn_scope *scope, rn_generator *generator)
{
    scope->machine.draws = generator != NULL ? generator : &scope->own_generator;
}

void *rn_scope_allocate(rn_scope *scope, size_t count, size_t element_size)
{
    if (!rn_scope_is_working(scope)) {
        return NULL;
    }

    void *memory = rn_arena_allocate(&scope->results, count, element_size);
    rn_scope_check(scope, memory != NULL ? RN_OK : RN_FAIL_MEMORY());
    return memory;
}

rn_tensor *rn_scope_share(rn_scope *scope, const rn_tensor *description)
{
    rn_tensor *tensor = rn_scope_allocate(scope, 1, sizeof *tensor);
    if (tensor != NULL) {
        *tensor = *description;

        /* Data that is not NULL is what tells an empty tensor from one without contents. */
        tensor->data = tensor->data != NULL ? tensor->data : tensor;
    }
    return tensor;
}

rn_tensor *rn_scope_share_memory(rn_scope *scope, const rn_tensor *description,
                                 rn_device_memory *memory)
{
    device_result *result = rn_scope_allocate(scope, 1, sizeof *result);
    if (result == NULL) {
        return NULL;
    }

    result->value.tensor = *description;
    result->value.tensor.data = RN_ON_DEVICE;
    rn_device_memory_hold(&result->value.memory, memory);
    result->next = scope->device_results;
    scope->device_results = result;
    return &result->value.tensor;
}

rn_tensor *rn_scope_copy(rn_scope *scope, const rn_tensor *description)
{
    rn_tensor copy = *description;
    bool ok = RN_SCOPE_TRY(scope, rn_tensor_move_to(&copy, &scope->results));
    return ok ? rn_scope_share(scope, &copy) : NULL;
}
