/* From a model's description to an rn_model: build, infer, optimize, pack. */
#include "compiler/analysis/denormals.h"
#include "compiler/analysis/exactness.h"
#include "compiler/gradient/sweep.h"
#include "compiler/import/describe.h"
#include "compiler/import/gradient_nodes.h"
#include "compiler/import/import.h"
#include "compiler/import/inputs.h"
#include "compiler/import/resolve.h"
#include "compiler/import/survey.h"
#include "compiler/import/variant.h"
#include "compiler/pack/pack.h"
#include "compiler/rules/rules.h"
#include "ops/kernels/blas.h"
#include "ops/kernels/kernels.h"
#include "ops/registry.h"
#include "runtime/graph/propagate.h"
#include "runtime/os/float_mode.h"

/* A model, and what it keeps to build its variants from. It lives in the source's arena. */
typedef struct {
    rn_model model;
    rn_source *source;
    rn_options options;
    rn_originals originals;
    rn_thread_pool own_pool; /* unless the options give one */
} compiled_model;

typedef struct {
    const rn_source *source;
    rn_arena *arena;
    rn_arena *work;

    /* The rules in the order that they were announced, and by name. */
    rn_tally *firings;
    rn_tally *last;
    rn_table rules;
    bool ran_out_of_memory;
} optimizer_log;

static void count_rule(void *user, const char *name, size_t firings)
{
    optimizer_log *log = user;
    rn_tally *tally = rn_table_find_named(&log->rules, name);

    if (tally == NULL) {
        tally = rn_arena_copy(log->arena, &(rn_tally){.name = name}, 1, sizeof *tally);
        if (tally == NULL || !rn_table_add_named(&log->rules, log->work, tally)) {
            log->ran_out_of_memory = true;
            return;
        }
        *(log->last != NULL ? &log->last->next : &log->firings) = tally;
        log->last = tally;
    }
    tally->number += (int64_t)firings;
}

/* The weights that constants were made from are seldom read again. */
static void evict_source(void *user)
{
    rn_source_evict(((const optimizer_log *)user)->source);
}

static rn_status build_variant_graph(compiled_model *compiled, const rn_variant *variant,
                                     rn_executable *executable, const rn_machine *machine,
                                     rn_arena *work)
{
    RN_TRY(rn_originals_restore(&compiled->originals, machine));

    rn_source source = *compiled->source;
    RN_TRY(rn_variant_feed_defaults(variant, &compiled->model, &source.graph, work));
    RN_TRY(rn_import_graph(executable, &source, &compiled->options, work));
    return rn_variant_apply(variant, executable, machine);
}

static bool is_for_streams(const rn_variant *variant)
{
    return variant != NULL && variant->is_for_streams;
}

static void note_operators(const rn_graph *graph, bool *is_needed)
{
    for (const rn_node *node = graph->first; is_needed != NULL && node != graph->sink;
         node = node->next) {
        is_needed[node->op->id] = true;
        for (int i = 0; i < node->body_count; i++) {
            note_operators(node->bodies[i], is_needed);
        }
    }
}

/* `variant` is NULL for the main executable. */
static rn_status fill_executable(compiled_model *compiled, const rn_variant *variant,
                                 rn_executable *executable, const rn_machine *machine,
                                 rn_arena *work)
{
    RN_TRY(variant != NULL
               ? build_variant_graph(compiled, variant, executable, machine, work)
               : rn_import_graph(executable, compiled->source, &compiled->options, work));
    note_operators(executable->graph, machine->operators.is_needed);
    RN_TRY(rn_graph_infer(executable->graph, machine));
    RN_TRY(rn_graph_differentiate(executable->graph, machine));
    RN_TRY(rn_graph_find_exact_values(executable->graph));

    optimizer_log log = {.source = compiled->source, .arena = &executable->arena, .work = work};
    rn_optimizer optimizer = {
        .passes = rn_passes,
        .machine = machine,
        .only_lowers = compiled->options.only_lowers && !is_for_streams(variant),
        .is_for_streams = is_for_streams(variant),
        .stored_bytes = compiled->source->stored_bytes,
        .count_rule = count_rule,
        .made_constants = evict_source,
        .user = &log,
    };
    RN_TRY(rn_graph_optimize(executable->graph, &optimizer));
    if (log.ran_out_of_memory) {
        return RN_FAIL_MEMORY();
    }
    if (variant == NULL) {
        compiled->model.rule_firings = log.firings;
    }

    if (is_for_streams(variant)) {
        RN_TRY(rn_graph_find_denormal_nodes(executable->graph));
    }

    rn_packing packing = {
        .originals = &compiled->originals,
        .main = variant != NULL ? compiled->model.main->graph : NULL,
        .machine = machine,
        .arena = &executable->packed,
        .work = work,
    };
    RN_TRY(rn_graph_prepare(executable->graph, &packing));
    RN_TRY(rn_graph_number(executable->graph));
    return variant != NULL && variant->extend != NULL ? variant->extend(variant->user, executable)
                                                      : RN_OK;
}

static rn_status fill_executable_in_time(compiled_model *compiled, const rn_variant *variant,
                                         rn_executable *executable, const rn_machine *machine,
                                         rn_arena *work)
{
    rn_interrupt interrupt = {.time_limit_ns = compiled->options.load_time_limit_ns};
    rn_interrupt_begin_call(&interrupt);
    rn_workers_set_interrupt(machine->workers, &interrupt);

    /* Work that was left out may have been passed over in silence, or have looked like a fault. */
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = fill_executable(compiled, variant, executable, machine, work);
    rn_float_mode_leave(hosts_mode);
    if (rn_workers_are_interrupted(machine->workers)) {
        status = RN_FAIL(RN_CANCELLED, "the load reached its time limit");
    }

    rn_workers_set_interrupt(machine->workers, NULL);
    return status;
}

static rn_status build_executable(rn_model *model, const rn_variant *variant,
                                  rn_executable **result)
{
    compiled_model *compiled = (compiled_model *)model;

    rn_executable *executable = rn_allocate(&model->allocator, sizeof *executable);
    if (executable == NULL) {
        return RN_FAIL_MEMORY();
    }
    *executable = (rn_executable){
        .arena.allocator = model->allocator,
        .packed.allocator = model->allocator,
        .dims.arena.allocator = model->allocator,
    };

    rn_arena work = {.allocator = model->allocator};
    rn_machine machine =
        is_for_streams(variant) ? rn_machine_for_streams(model->machine) : model->machine;
    machine.operators.is_needed = variant == NULL ? model->needs_operator : NULL;
    rn_status status =
        rn_workers_create(&model->allocator, machine.thread_pool, model->threads, &machine.workers);
    if (status == RN_OK) {
        status = fill_executable_in_time(compiled, variant, executable, &machine, &work);
    }
    rn_workers_free(machine.workers);
    rn_arena_release(&work);

    if (status != RN_OK) {
        rn_originals_discard_rest(&compiled->originals);
        rn_executable_free(executable, &model->allocator);
        return status;
    }

    rn_originals_keep_rest(&compiled->originals);
    rn_source_evict(compiled->source);
    *result = executable;
    return RN_OK;
}

static rn_status fill_model(compiled_model *compiled, const rn_options *options)
{
    rn_model *model = &compiled->model;
    rn_source *source = compiled->source;

    RN_TRY(rn_options_copy(&compiled->options, options, &source->arena));
    RN_TRY(rn_kernels_select(compiled->options.isa, &model->machine.kernels));
    if (compiled->options.gemm == RN_GEMM_BLAS) {
        RN_TRY(rn_blas_require());
    }
    model->machine.operators = rn_operators;
    model->machine.gemm = compiled->options.gemm;
    model->isa = model->machine.kernels->isa;
    model->threads = compiled->options.threads;

    model->needs_operator = RN_ARENA_NEW(&source->arena, bool, RN_ID_COUNT);
    if (model->needs_operator == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_thread_pool *shared_pool = compiled->options.thread_pool;
    compiled->own_pool.allocator = model->allocator;
    model->machine.thread_pool = shared_pool != NULL ? shared_pool : &compiled->own_pool;

    RN_TRY(rn_index_functions(source));
    RN_TRY(rn_source_survey(source, &compiled->options, &model->source_node_count));
    RN_TRY(rn_model_describe_source(model, source));
    RN_TRY(rn_originals_find(&compiled->originals, source));

    RN_TRY(rn_add_gradients(source, &compiled->options, &model->machine));
    RN_TRY(rn_check_pins(&source->graph, &compiled->options));
    RN_TRY(build_executable(model, NULL, &model->main));
    return rn_model_describe_ports(model, source, &compiled->options);
}

rn_status rn_model_compile(rn_source *source, const rn_options *options, rn_model **model)
{
    *model = NULL;

    /* Parsing maps the pages around each weight's header, which add up. */
    rn_source_evict(source);

    compiled_model *compiled = RN_ARENA_NEW(&source->arena, compiled_model, 1);
    if (compiled == NULL) {
        rn_source_free(source);
        return RN_FAIL_MEMORY();
    }

    compiled->source = source;
    compiled->model.allocator = source->arena.allocator;
    compiled->model.arena = &source->arena;
    compiled->model.build_variant = build_executable;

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

    compiled_model *compiled = (compiled_model *)model;
    rn_thread_pool_free(compiled->options.thread_pool);
    rn_source_free(compiled->source);
}
