/* The generator's driver. Its last function lists the phases. */
#include "codegen/codegen.h"

#include "codegen/constants.h"
#include "codegen/cuts.h"
#include "codegen/estimate.h"
#include "codegen/interface.h"
#include "codegen/names.h"
#include "codegen/source/print.h"
#include "compiler/source/options.h"
#include "runtime/graph/frozen.h"
#include "runtime/graph/propagate.h"
#include "runtime/stream/stream.h"

#include <stdio.h>
#include <string.h>

/* Compilers take several bytes of memory for each byte of a string, and some stop at 2 GiB. */
#define MOST_WEIGHTS ((size_t)512 * 1024 * 1024)

struct rn_codegen {
    rn_arena arena;
    rn_target_choice choice;
};

typedef struct {
    rn_arena *arena;
    const rn_target *target;
    const rn_codegen_request *request;

    rn_program program;
    rn_frozen frozen;
    const unsigned char *bytes; /* the frozen ones, end to end */
    const rn_named_text *fields;
    const char *constants;
    const char *functions;
    rn_engine engine;
    rn_selection selection;
} generation;

rn_status rn_codegen_create(const char *target, rn_isa isa, rn_codegen **codegen)
{
    *codegen = rn_allocate(&(rn_allocator){0}, sizeof **codegen);
    if (*codegen == NULL) {
        return RN_FAIL_MEMORY();
    }

    **codegen = (rn_codegen){0};
    rn_status status = rn_target_choose(target, isa, &(*codegen)->choice);
    if (status != RN_OK) {
        rn_codegen_free(*codegen);
        *codegen = NULL;
    }
    return status;
}

void rn_codegen_free(rn_codegen *codegen)
{
    if (codegen != NULL) {
        rn_arena_release(&codegen->arena);
        rn_release(&(rn_allocator){0}, codegen);
    }
}

void rn_codegen_adjust_options(const rn_codegen *codegen, rn_options *options)
{
    options->kernels = codegen->choice.kernels;
    options->is_to_be_frozen = true;
}

static rn_status copy_bytes(generation *job)
{
    const rn_frozen_list *list = &job->frozen.bytes;
    if (list->size > MOST_WEIGHTS) {
        return RN_FAIL(RN_LIMIT,
                       "the packed weights take %zu bytes, which is over the limit of "
                       "512 MiB for a compiled model",
                       list->size);
    }

    unsigned char *bytes = rn_arena_allocate(job->arena, list->size, 1);
    for (size_t i = 0; bytes != NULL && i < list->count; i++) {
        rn_frozen_copy_bytes(&job->frozen, &list->at[i], bytes + list->at[i].offset);
    }
    job->bytes = bytes;
    return bytes != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status freeze(generation *job)
{
    const rn_executable *main = job->request->model->main;
    const rn_executable *own = job->program.executable;
    job->frozen = (rn_frozen){
        job->program.root,
        job->program.root_type,
        .is_only_run = true,
        .packed = {&main->packed, own != main ? &own->packed : NULL},
    };

    rn_status status = rn_freeze(&job->frozen, job->arena);
    const rn_type *refused = job->frozen.refused_type;
    if (refused == &rn_node_type || refused == &rn_lone_node_type) {
        return rn_node_explain(job->frozen.refused, status);
    }
    return status == RN_OK ? copy_bytes(job) : status;
}

static void append_kind(rn_text *text, const generation *job, const char *ending)
{
    static const char *const kinds[] = {
        [RN_PROGRAM_FIXED] = "fixed",
        [RN_PROGRAM_SIZED] = "sized",
        [RN_PROGRAM_STREAMED] = "streamed",
    };

    char name[RN_LONGEST_NAME];
    snprintf(name, sizeof name, "%s%s", kinds[job->program.kind], ending);
    rn_text_append_template(text, name, job->fields);
}

static void write_constants(rn_text *text, const void *context)
{
    rn_text_append_constants(text, context);
}

static void write_functions(rn_text *text, const void *context)
{
    const generation *job = context;
    rn_text_append_template(text, "init.c", job->fields);
    append_kind(text, job, ".c");
}

static rn_status write_model(generation *job)
{
    rn_constants constants = {&job->frozen, rn_frozen_in_order(&job->frozen.objects, job->arena),
                              job->request->name, job->target->table};
    RN_TRY(constants.objects != NULL ? RN_OK : RN_FAIL_MEMORY());
    RN_TRY(rn_interface_fields(job->request, job->target, &job->program, job->arena, &job->fields));

    job->constants = rn_text_render(job->arena, write_constants, &constants);
    job->functions = rn_text_render(job->arena, write_functions, job);
    return job->constants != NULL && job->functions != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status select_source(generation *job)
{
    rn_selection *selection = &job->selection;
    job->engine.arena = job->arena;
    *selection = (rn_selection){.engine = &job->engine};
    RN_TRY(rn_target_read_engine(job->target, &job->engine));
    RN_TRY(rn_select_with_cuts(selection, &job->program, &job->frozen));

    /* These may be private to an operator's file. */
    for (size_t i = 0; i < job->frozen.objects.count; i++) {
        const rn_type *type = job->frozen.objects.at[i].type;
        if (type->kind == RN_TYPE_STRUCT) {
            RN_TRY(rn_select_name(selection, rn_spelling_of(type->name)));
        }
    }

    RN_TRY(rn_select_names_in(selection, job->constants));
    RN_TRY(rn_select_names_in(selection, job->functions));
    return rn_selection_complete(selection);
}

static void write_header(rn_text *text, const void *context)
{
    const generation *job = context;
    rn_text_append_template(text, "header_start.h", job->fields);
    append_kind(text, job, ".h");
    rn_text_append_template(text, "header_end.h", job->fields);
}

static void write_source(rn_text *text, const void *context)
{
    const generation *job = context;
    const char *name = job->request->name;

    rn_text_append_template(text, "prelude.c", job->fields);
    rn_text_append_selection(text, &job->selection, name, 0, 1);
    rn_text_append(text, "\n%s", rn_text_named(job->fields, "features_on"));
    rn_text_append_selection(text, &job->selection, name, 1, job->engine.text_count);
    rn_text_append(text, "\n%s", rn_text_named(job->fields, "features_off"));
    rn_text_append(text, "\n/* The model. */\n\n%s%s", job->constants, job->functions);
}

static void write_weights(rn_text *text, const void *context)
{
    const generation *job = context;
    rn_text_append_template(text, "weights.c", job->fields);
    rn_text_append_bytes(text, job->bytes, job->frozen.bytes.size);
    rn_text_append(text, ";\n");
}

static void write_cmake(rn_text *text, const void *context)
{
    rn_text_append_template(text, "CMakeLists.txt", ((const generation *)context)->fields);
}

static void write_main(rn_text *text, const void *context)
{
    const generation *job = context;
    bool is_streamed = job->program.kind == RN_PROGRAM_STREAMED;
    rn_text_append_template(text, "main_start.c", job->fields);
    rn_text_append_template(text, is_streamed ? "streamed_main.c" : "whole_main.c", job->fields);
}

static rn_status write_files(const generation *job, rn_codegen_result *generated)
{
    static const struct {
        const char *ending; /* after the model's name, if it starts with a dot or an underscore */
        rn_write_fn *write;
    } kinds[] = {
        {".h", write_header},          {".c", write_source},
        {"_weights.c", write_weights}, {"CMakeLists.txt", write_cmake},
        {"_main.c", write_main},
    };

    rn_codegen_file *files = RN_ARENA_NEW(job->arena, rn_codegen_file, RN_COUNT_OF(kinds));
    RN_TRY(files != NULL ? RN_OK : RN_FAIL_MEMORY());
    generated->files = files;
    generated->file_count = RN_COUNT_OF(kinds);

    for (size_t i = 0; i < RN_COUNT_OF(kinds); i++) {
        char name[2 * RN_LONGEST_NAME];
        bool is_named = strchr("._", kinds[i].ending[0]) != NULL;
        snprintf(name, sizeof name, "%s%s", is_named ? job->request->name : "", kinds[i].ending);
        files[i].name = rn_arena_copy_string(job->arena, name);
        RN_TRY(files[i].name != NULL ? RN_OK : RN_FAIL_MEMORY());

        if (kinds[i].write != write_main || job->request->has_main) {
            files[i].contents = rn_text_render(job->arena, kinds[i].write, job);
            RN_TRY(files[i].contents != NULL ? RN_OK : RN_FAIL_MEMORY());
            files[i].size = strlen(files[i].contents);
        }
    }
    return RN_OK;
}

static rn_status open_stream(const rn_target *target, const rn_codegen_request *request,
                             rn_stream **stream)
{
    const int64_t few_frames = 32;

    rn_stream_options options = *request->stream;
    RN_TRY(rn_stream_open(request->model, &options, stream));
    if (!target->has_little_ram || options.sizes.quantum > 0) {
        return RN_OK;
    }

    int64_t period = (*stream)->plan->period;
    options.sizes.quantum = rn_ceil_div(few_frames, period) * period;
    rn_stream_close(*stream);
    return rn_stream_open(request->model, &options, stream);
}

/* The frozen form points into the stream, if there is one. */
static rn_status generate(generation *job, rn_stream *stream, rn_codegen_result *generated)
{
    RN_TRY(stream != NULL ? rn_program_make_streamed(stream, job->arena, &job->program)
                          : rn_program_make_whole(job->request, job->arena, &job->program));
    RN_TRY(freeze(job));
    RN_TRY(write_model(job));
    RN_TRY(select_source(job));

    *generated = (rn_codegen_result){
        .target = job->target->name,
        .code = rn_estimate_code(&job->selection, &job->frozen, job->target),
        .weights = job->frozen.bytes.size,
        .state = job->program.memory.state,
        .scratch = job->program.memory.scratch,
    };
    return write_files(job, generated);
}

rn_status rn_codegen_generate(rn_codegen *codegen, const rn_codegen_request *request,
                              rn_codegen_result *generated)
{
    RN_TRY(rn_check_model_name(request->name));
    if (request->model->machine.gemm != RN_GEMM_AUTO) {
        return RN_FAIL(RN_UNSUPPORTED, "a compiled model cannot use OpenBLAS");
    }

    rn_stream *stream = NULL;
    RN_TRY(request->stream != NULL ? open_stream(codegen->choice.target, request, &stream) : RN_OK);

    generation job = {&codegen->arena, codegen->choice.target, .request = request};
    rn_status status = generate(&job, stream, generated);
    rn_stream_close(stream);
    return status;
}
