/* The first stream with a request searches for the cut, and the front keeps it for later ones. */
#include "runtime/stream/cut/halves.h"

#include "runtime/stream/cut/search.h"
#include "runtime/stream/cut/symbols.h"
#include "runtime/stream/plan/make_plan.h"

#include <stdio.h>
#include <string.h>

/* Each try compiles a back, and learns of all that is in its way but what other nodes hide. */
enum {
    MOST_TRIES = 16
};

typedef struct {
    rn_cutting cutting;
    int64_t quantum;
    size_t *defaults; /* that are fed */
    rn_arena arena;
} halving;

static rn_variant variant_for(halving *job, rn_status (*cut)(const void *, rn_graph *))
{
    const rn_cut_request *request = job->cutting.request;
    return (rn_variant){
        .key = request,
        .key_size = request->size,
        .user = job,
        .fed_defaults = job->defaults,
        .fed_default_count = request->input_count - job->cutting.model->input_count,
        .cutter = {&job->cutting, rn_cut_describe_input, cut},
    };
}

/* The request and the cut follow the inputs, since they too tell one back from another. */
static rn_setup *set_up_back(halving *job)
{
    const rn_cut_request *request = job->cutting.request;
    const rn_cut *cut = job->cutting.cut;
    size_t place_size = offsetof(rn_crossing, contents);
    size_t inputs_size = cut->count * sizeof(rn_input_setup);
    size_t size = sizeof(rn_setup) + inputs_size + request->size + cut->count * place_size;

    rn_setup *setup = rn_arena_allocate(&job->arena, 1, size);
    if (setup == NULL) {
        return NULL;
    }
    setup->size = size;
    setup->is_behind_cut = true;
    setup->sizes.modulus = 1;
    setup->sizes.capacity = request->capacity;
    setup->sizes.quantum = job->quantum;

    for (size_t i = 0; i < cut->count; i++) {
        const rn_crossing *crossing = &cut->crossings[i];
        if (rn_crossing_is_input(crossing)) {
            rn_input_setup *input = &setup->inputs[setup->input_count++];
            input->role = crossing->rate > 0 ? RN_ROLE_STREAMED : RN_ROLE_STATIC;
            input->axis = crossing->time_axis;
            input->hop = crossing->rate;
            memcpy(&input->shape, &crossing->shape, sizeof input->shape);
        }
    }

    char *rest = (char *)setup->inputs + inputs_size;
    memcpy(rest, request, request->size);
    for (size_t i = 0; i < cut->count; i++) {
        memcpy(rest + request->size + i * place_size, &cut->crossings[i], place_size);
    }
    return setup;
}

static rn_status get_back(halving *job, const rn_stream_plan **back)
{
    const rn_setup *setup = set_up_back(job);
    if (setup == NULL) {
        return RN_FAIL_MEMORY();
    }
    return rn_stream_plan_get_for(job->cutting.model, setup, variant_for(job, rn_cut_keep_back),
                                  back);
}

/* Fails if that changes nothing. */
static rn_status exclude_obstacles(rn_cut_search *search, const rn_stream_plan *back)
{
    bool has_moved = false;
    for (const rn_obstacle *each = back->obstacles; each != NULL; each = each->next) {
        has_moved |= rn_cut_search_exclude(search, each->name, each->reason);
    }

    const rn_obstacle *first = back->obstacles;
    return has_moved
               ? RN_OK
               : RN_FAIL(RN_UNSUPPORTED, "\"%s\" (%s): %s", first->name, first->op, first->reason);
}

/* Leaves the cut in the job, where it lasts as long as the draft. */
static rn_status search_cut(halving *job, rn_graph *draft)
{
    rn_cut_search *search = NULL;
    RN_TRY(rn_cut_search_start(&job->cutting, draft, &search));

    for (int tries = 0; tries < MOST_TRIES; tries++) {
        const rn_stream_plan *back = NULL;
        RN_TRY(rn_cut_search_propose(search, &job->cutting.cut));
        RN_TRY(get_back(job, &back));

        bool streams = back->obstacles == NULL;
        bool computes = back->stage_count > 0;
        rn_status status = streams ? RN_OK : exclude_obstacles(search, back);
        rn_executable_let_go(back->executable);

        RN_TRY(status);
        if (streams) {
            return computes ? RN_OK : rn_cut_search_give_up(search);
        }
    }
    return RN_FAIL(RN_UNSUPPORTED, "%d cuts were tried, and none streams: run the model whole",
                   MOST_TRIES);
}

static rn_status keep_cut(void *user, rn_executable *front)
{
    const rn_cut *cut = ((const halving *)user)->cutting.cut;
    rn_cut *kept = rn_arena_copy(&front->arena, cut, 1, rn_cut_size(cut->count));
    if (kept == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < cut->count; i++) {
        if (cut->crossings[i].kind == RN_CROSSES_AS_FORMULAS) {
            rn_crossing_import(&cut->crossings[i], &front->dims, kept->crossings[i].formulas);
        }
    }
    front->extension = kept;
    return rn_dims_status(&front->dims);
}

static rn_status get_front(halving *job, const rn_executable **front)
{
    const rn_model *model = job->cutting.model;
    rn_variant variant = variant_for(job, rn_cut_keep_front);
    variant.extend = keep_cut;

    *front = rn_model_find_variant(model, &variant);
    if (*front != NULL) {
        return RN_OK;
    }

    rn_variant drafting = variant_for(job, rn_cut_name_unknowns);
    rn_executable *draft = NULL;
    RN_TRY(rn_model_draft(model, drafting, &draft));

    rn_status status = search_cut(job, draft->graph);
    status = status == RN_OK ? rn_model_variant(model, &variant, front) : status;
    rn_executable_free(draft, &model->allocator);
    return status;
}

static rn_status get_both(halving *job, rn_halves *halves)
{
    const rn_cut_request *request = job->cutting.request;
    size_t listed = job->cutting.model->input_count;
    if (request->input_count == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "the model has no input: run it whole");
    }

    job->defaults = RN_ARENA_NEW(&job->arena, size_t, request->input_count - listed);
    if (job->defaults == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = listed; i < request->input_count; i++) {
        job->defaults[i - listed] = request->ports[i].index;
    }

    RN_TRY(get_front(job, &halves->front));
    job->cutting.cut = halves->front->extension;
    return get_back(job, &halves->back);
}

rn_status rn_halves_get(const rn_model *model, const rn_stream_options *options, rn_halves *halves)
{
    halving job = {.cutting.model = model,
                   .quantum = options->sizes.quantum,
                   .arena.allocator = model->allocator};

    rn_status status = rn_cut_request_resolve(model, options, &job.arena, &job.cutting.request);
    status = status == RN_OK ? get_both(&job, halves) : status;
    if (status != RN_OK) {
        rn_halves_let_go(halves);
        halves->front = NULL;
    }

    if (status == RN_UNSUPPORTED) {
        const rn_cut_request *request = job.cutting.request;
        const char *name = model->outputs[request->ports[request->input_count].index].name;
        snprintf(halves->reason, sizeof halves->reason, "%s", rn_last_error());
        halves->refusal = (rn_obstacle){name, "output", .reason = halves->reason};
        status = RN_OK;
    }
    rn_arena_release(&job.arena);
    return status;
}

void rn_halves_let_go(const rn_halves *halves)
{
    if (halves->front != NULL) {
        rn_executable_let_go(halves->front);
    }
    if (halves->back != NULL) {
        rn_executable_let_go(halves->back->executable);
    }
}

void rn_text_append_cut(rn_text *text, const rn_halves *halves)
{
    if (halves->front == NULL) {
        return;
    }

    const rn_stream_plan *back = halves->back;
    const char *separator = ",\"cut\":[";
    for (size_t i = 0; i < back->setup->input_count; i++) {
        const char *name = back->graph->inputs[i]->name;
        if (back->setup->inputs[i].role == RN_ROLE_STREAMED) {
            rn_text_append(text, "%s", separator);
            rn_text_append_json(text, name != NULL ? name : "");
            separator = ",";
        }
    }
    rn_text_append(text, "]");
}
