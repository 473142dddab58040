/* The compiler's driver. The last two functions list its phases. */
#include "compiler/compile.h"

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
#include "compiler/regions.h"
#include "compiler/rules/apply.h"
#include "runtime/graph/propagate.h"

/* All parts of one model must find the same graph, so a stream's too is cut on the model's machine.
 */
static rn_status cut(rn_compilation *job)
{
    const rn_cutter *cutter = &job->variant->cutter;
    rn_graph *graph = job->executable->graph;
    rn_machine machine = job->compiled->model.machine;
    machine.workers = job->machine.workers;

    for (int i = 0; i < graph->input_count; i++) {
        cutter->describe_input(cutter->user, (size_t)i, graph->dims, &graph->inputs[i]->fact);
    }
    RN_TRY(rn_dims_status(graph->dims));
    RN_TRY(rn_graph_infer(graph, &machine));
    RN_TRY(rn_graph_differentiate(graph, &machine));

    rn_rule_settings expanding = {job->compiled->source, &machine, &job->work,
                                  .only_expands = true};
    RN_TRY(rn_apply_rules(graph, &expanding));
    return cutter->cut(cutter->user, graph);
}

static rn_status import(rn_compilation *job)
{
    rn_compiled_model *compiled = job->compiled;
    if (job->variant == NULL) {
        RN_TRY(rn_import_graph(job->executable, compiled->source, &compiled->options, &job->work));
        rn_graph_mark_operators(job->executable->graph, compiled->model.needs_operator);
        return RN_OK;
    }

    rn_source source = *compiled->source;
    RN_TRY(rn_originals_restore(&compiled->originals, &job->machine));
    RN_TRY(rn_variant_feed_defaults(job->variant, &compiled->model, &source.graph, &job->work));
    RN_TRY(rn_import_graph(job->executable, &source, &compiled->options, &job->work));
    RN_TRY(rn_halve_caches(job->executable->graph, compiled->half_caches));
    RN_TRY(job->variant->cutter.cut != NULL ? cut(job) : RN_OK);
    return rn_variant_apply(job->variant, job->executable, &job->machine);
}

static rn_status optimize(rn_compilation *job)
{
    bool is_for_streams = rn_compilation_is_for_streams(job);
    rn_rule_settings settings = {
        .source = job->compiled->source,
        .machine = &job->machine,
        .work = &job->work,
        .only_lowers = job->compiled->options.only_lowers && !is_for_streams,
        .is_for_streams = is_for_streams,
        .firings = job->variant == NULL ? &job->compiled->model.rule_firings : NULL,
    };
    return rn_apply_rules(job->executable->graph, &settings);
}

/* Only the optimized graph shows its caches. Variants follow it from their import on. */
static rn_status halve_caches(rn_compilation *job)
{
    rn_graph *graph = job->executable->graph;
    rn_rule_settings settings = {job->compiled->source, &job->machine, &job->work,
                                 .only_caches = true};
    RN_TRY(job->compiled->options.only_lowers ? rn_apply_rules(graph, &settings) : RN_OK);

    RN_TRY(rn_list_float_caches(graph, &job->compiled->half_caches));
    RN_TRY(rn_halve_caches(graph, job->compiled->half_caches));
    RN_TRY(rn_graph_infer(graph, &job->machine));
    return rn_apply_rules(graph, &settings);
}

/* A stream must answer within microseconds and never wait, which no driver promises. */
static rn_status check_device(const rn_compilation *job)
{
    const rn_device *device = job->compiled->model.device;
    if (RN_HAS_DEVICES && device != NULL && job->variant != NULL &&
        (job->variant->is_for_streams || job->variant->cutter.cut != NULL)) {
        return RN_FAIL(
            RN_UNSUPPORTED,
            "streams run only on the CPU, but the model is on %s: load it without a device",
            device->name);
    }
    return RN_OK;
}

static rn_status make_regions(rn_compilation *job)
{
    rn_delegation delegation = {job->compiled->model.device, &job->machine, job->executable,
                                &job->work};
    return RN_HAS_DEVICES && delegation.device != NULL
               ? rn_graph_make_regions(job->executable->graph, &delegation)
               : RN_OK;
}

static rn_status pack(rn_compilation *job)
{
    rn_packing packing = {
        .originals = &job->compiled->originals,
        .main = job->variant != NULL ? job->compiled->model.main->graph : NULL,
        .machine = &job->machine,
        .arena = &job->executable->packed,
        .work = &job->work,
    };
    return rn_graph_prepare(job->executable->graph, &packing);
}

rn_status rn_compile_description(rn_compiled_model *compiled)
{
    rn_model *model = &compiled->model;
    rn_source *source = compiled->source;

    RN_TRY(rn_index_functions(source));
    RN_TRY(rn_source_survey(source, &compiled->options, &model->source_node_count));
    RN_TRY(rn_model_describe_source(model, source));
    RN_TRY(rn_originals_find(&compiled->originals, source));
    RN_TRY(rn_add_gradients(source, &compiled->options, &model->machine));
    return rn_check_pins(&source->graph, &compiled->options);
}

rn_status rn_compile_graph(rn_compilation *job)
{
    RN_TRY(check_device(job));
    RN_TRY(import(job));
    if (job->variant != NULL && job->variant->is_draft) {
        return RN_OK;
    }

    rn_graph *graph = job->executable->graph;
    RN_TRY(rn_graph_infer(graph, &job->machine));
    RN_TRY(rn_graph_differentiate(graph, &job->machine));
    RN_TRY(rn_graph_find_exact_values(graph));
    RN_TRY(optimize(job));
    if (job->variant == NULL && job->compiled->options.has_half_caches) {
        RN_TRY(halve_caches(job));
    }
    if (rn_compilation_is_for_streams(job)) {
        RN_TRY(rn_graph_find_denormal_nodes(graph));
    }
    RN_TRY(make_regions(job));
    RN_TRY(pack(job));
    return rn_graph_number(graph);
}
