/* A model's life: what the phases of compile.c run on, and freeing what they made. */
#include "compiler/model.h"

#include "compiler/import/describe.h"
#include "ops/kernels/blas.h"
#include "ops/kernels/kernels.h"
#include "ops/registry.h"
#include "runtime/os/float_mode.h"

static rn_status compile_and_extend(rn_compilation *job)
{
    const rn_variant *variant = job->variant;

    RN_TRY(rn_compile_graph(job));
    return variant != NULL && variant->extend != NULL
               ? variant->extend(variant->user, job->executable)
               : RN_OK;
}

static rn_status compile_in_time(rn_compilation *job)
{
    rn_workers *workers = job->machine.workers;
    rn_interrupt interrupt = {.time_limit_ns = job->compiled->options.load_time_limit_ns};
    rn_interrupt_begin_call(&interrupt);
    rn_workers_set_interrupt(workers, &interrupt);

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = compile_and_extend(job);
    rn_float_mode_leave(hosts_mode);

    /* Work that was left out may have been passed over in silence, or have looked like a fault. */
    if (rn_workers_are_interrupted(workers)) {
        status = RN_FAIL(RN_CANCELLED, "the load reached its time limit");
    }

    rn_workers_set_interrupt(workers, NULL);
    return status;
}

static rn_status fill_executable(rn_compiled_model *compiled, const rn_variant *variant,
                                 rn_executable *executable)
{
    rn_model *model = &compiled->model;
    rn_compilation job = {compiled, variant, executable, model->machine,
                          .work.allocator = model->allocator};
    if (rn_compilation_is_for_streams(&job)) {
        job.machine = rn_machine_for_streams(job.machine);
    }
    job.machine.operators.is_needed = model->needs_operator;

    RN_TRY(rn_workers_create(&model->allocator, job.machine.thread_pool, model->threads,
                             &job.machine.workers));
    rn_status status = compile_in_time(&job);
    rn_workers_free(job.machine.workers);
    rn_arena_release(&job.work);
    return status;
}

static rn_status build_executable(rn_model *model, const rn_variant *variant,
                                  rn_executable **result)
{
    rn_compiled_model *compiled = (rn_compiled_model *)model;

    rn_executable *executable = rn_allocate(&model->allocator, sizeof *executable);
    if (executable == NULL) {
        return RN_FAIL_MEMORY();
    }
    *executable = (rn_executable){
        .arena.allocator = model->allocator,
        .packed.allocator = model->allocator,
        .packed.keeps_records = compiled->options.is_to_be_frozen,
        .dims.arena.allocator = model->allocator,
    };

    rn_status status = fill_executable(compiled, variant, executable);
    if (status != RN_OK) {
        rn_originals_discard_rest(&compiled->originals);
        rn_executable_free(executable, &model->allocator);
        return status;
    }

    if (variant != NULL && variant->is_draft) {
        rn_originals_discard_rest(&compiled->originals);
    } else {
        rn_originals_keep_rest(&compiled->originals);
    }
    rn_source_evict(compiled->source);
    *result = executable;
    return RN_OK;
}

rn_status rn_choose_kernels(const rn_options *options, const rn_kernels **kernels)
{
    *kernels = options->kernels;
    return *kernels != NULL ? RN_OK : rn_kernels_select(options->isa, kernels);
}

rn_status rn_model_set_up(rn_compiled_model *compiled, const rn_options *options)
{
    rn_model *model = &compiled->model;
    rn_source *source = compiled->source;
    model->allocator = source->arena.allocator;
    model->arena = &source->arena;
    model->build_variant = build_executable;

    RN_TRY(rn_options_copy(&compiled->options, options, &source->arena));
    RN_TRY(rn_choose_kernels(&compiled->options, &model->machine.kernels));
    if (compiled->options.gemm == RN_GEMM_BLAS) {
        RN_TRY(rn_blas_require());
    }
    model->machine.operators = rn_operators;
    model->machine.is_compiled = compiled->options.kernels != NULL;
    model->machine.gemm = compiled->options.gemm;
    model->isa = model->machine.kernels->isa;
    model->device = compiled->options.device;
    model->threads = compiled->options.threads;

    model->needs_operator = RN_ARENA_NEW(&source->arena, bool, RN_ID_COUNT);
    if (model->needs_operator == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_thread_pool *shared_pool = compiled->options.thread_pool;
    compiled->own_pool.allocator = model->allocator;
    model->machine.thread_pool = shared_pool != NULL ? shared_pool : &compiled->own_pool;
    return RN_OK;
}

static rn_status fill_model(rn_compiled_model *compiled, const rn_options *options)
{
    rn_model *model = &compiled->model;

    RN_TRY(rn_model_set_up(compiled, options));
    RN_TRY(rn_compile_description(compiled));
    RN_TRY(build_executable(model, NULL, &model->main));
    return rn_model_describe_ports(model, compiled->source, &compiled->options);
}

rn_status rn_model_compile(rn_source *source, const rn_options *options, rn_model **model)
{
    *model = NULL;

    /* Parsing maps the pages around each weight's header, which add up. */
    rn_source_evict(source);

    rn_compiled_model *compiled = RN_ARENA_NEW(&source->arena, rn_compiled_model, 1);
    if (compiled == NULL) {
        rn_source_free(source);
        return RN_FAIL_MEMORY();
    }

    compiled->source = source;

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = fill_model(compiled, options);
    rn_float_mode_leave(hosts_mode);
    if (status != RN_OK) {
        rn_model_free(&compiled->model);
        return status;
    }

    *model = &compiled->model;
    return RN_OK;
}

void rn_model_free(rn_model *model)
{
    if (model == NULL) {
        return;
    }

    while (model->variants != NULL) {
        rn_executable *variant = model->variants;
        model->variants = variant->next;
        rn_executable_free(variant, &model->allocator);
    }
    rn_executable_free(model->main, &model->allocator);

    rn_compiled_model *compiled = (rn_compiled_model *)model;
    rn_thread_pool_free(compiled->options.thread_pool);
    rn_source_free(compiled->source);
}
