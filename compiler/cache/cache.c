/* Loading through the cache: by a shortcut, or by the key of a description, or by compiling it. */
#include "compiler/cache/cache.h"

#include "compiler/cache/entry.h"
#include "compiler/cache/key.h"
#include "compiler/cache/shortcut.h"
#include "compiler/model.h"

rn_status rn_options_set_cache_folder(rn_options *options, const char *path)
{
    bool is_given = path != NULL && path[0] != '\0';
    const char *copy = is_given ? rn_arena_copy_string(&options->arena, path) : NULL;
    if (is_given && copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    options->cache_folder = copy;
    return RN_OK;
}

rn_cache_use rn_model_cache_use(const rn_model *model)
{
    return ((const rn_compiled_model *)model)->cache_use;
}

const char *rn_model_cache_problem(const rn_model *model)
{
    const char *problem = ((const rn_compiled_model *)model)->cache_problem;
    return problem != NULL ? problem : "";
}

/* Whoever else freezes a model needs the records that only compiling it leaves. */
static bool uses_cache(const rn_options *options)
{
    return options != NULL && options->cache_folder != NULL && !options->is_to_be_frozen;
}

static void announce(const rn_options *options, const rn_model *model)
{
    if (options->cache_listener != NULL) {
        options->cache_listener(options->cache_listener_user, model);
    }
}

static rn_status copy_files(rn_model *model, rn_file_list files)
{
    model->files = RN_ARENA_NEW(model->arena, const char *, files.count);
    if (model->files == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (; model->file_count < files.count; model->file_count++) {
        const char *copy = rn_arena_copy_string(model->arena, files.paths[model->file_count]);
        if (copy == NULL) {
            return RN_FAIL_MEMORY();
        }
        model->files[model->file_count] = copy;
    }
    return RN_OK;
}

/* The same entry serves every copy of a model, so the paths are the caller's. */
static rn_status open_entry(const rn_options *options, rn_digest key, rn_file_list files,
                            rn_model **model)
{
    rn_compiled_model *compiled = NULL;
    RN_TRY(rn_entry_read(options, key, &compiled));

    rn_status status = copy_files(&compiled->model, files);
    if (status != RN_OK) {
        rn_model_free(&compiled->model);
        return status;
    }

    compiled->cache_use = RN_CACHE_HIT;
    *model = &compiled->model;
    return RN_OK;
}

static rn_status recall(rn_cache_request *request, rn_arena *work, rn_model **model)
{
    rn_digest key;
    rn_file_list files;
    RN_TRY(rn_key_start(request->options, &key));
    RN_TRY(rn_shortcut_follow(request, &key, work, &files));
    return open_entry(request->options, key, files, model);
}

rn_model *rn_cache_recall(rn_cache_request *request)
{
    if (!uses_cache(request->options)) {
        return NULL;
    }
    request->start_ns = rn_file_time_now();

    rn_model *model = NULL;
    rn_arena work = {.allocator = rn_options_allocator(request->options)};
    rn_status status = recall(request, &work, &model);
    rn_arena_release(&work);
    if (status == RN_OK) {
        announce(request->options, model);
    }
    return model;
}

static void note_problem(rn_model *model, rn_status status, const char *message)
{
    rn_compiled_model *compiled = (rn_compiled_model *)model;
    const char *copy = rn_arena_copy_string(model->arena, message);

    compiled->cache_use = status == RN_UNSUPPORTED ? RN_CACHE_REFUSED : RN_CACHE_FAILED;
    compiled->cache_problem = copy != NULL ? copy : "out of memory";
}

static rn_status compile_without_key(const rn_options *options, rn_source *source,
                                     rn_status problem, rn_model **model)
{
    rn_failure failure = {0};
    rn_failure_note(&failure, problem);

    RN_TRY(rn_model_compile(source, options, model));
    note_problem(*model, failure.status, failure.message);
    return RN_OK;
}

/* The keys of one load. */
typedef struct {
    rn_digest start;
    rn_digest whole;
} load_keys;

/* The writer then takes its model from the entry like everyone else, and so shares the pages. */
static void store(const rn_cache_request *request, load_keys keys, rn_model **model)
{
    rn_compiled_model *compiled = (rn_compiled_model *)*model;
    rn_file_list files = {compiled->model.files, compiled->model.file_count};

    rn_failure failure = {0};
    rn_failure_note(&failure, rn_entry_write(compiled, keys.whole));

    /* Windows does not let an entry replace one that a quicker writer has mapped. */
    rn_status status = open_entry(request->options, keys.whole, files, model);
    if (status != RN_OK) {
        rn_failure_note(&failure, RN_FAIL_WITHIN(RN_IO_ERROR, "cannot read back from %s",
                                                 request->options->cache_folder));
        note_problem(*model, failure.status, failure.message);
        return;
    }

    ((rn_compiled_model *)*model)->cache_use = RN_CACHE_WRITTEN;
    rn_shortcut_leave(request, keys.start, compiled->source, keys.whole);
    rn_model_free(&compiled->model);
}

static rn_status find_keys(const rn_options *options, const rn_source *source, load_keys *keys)
{
    RN_TRY(rn_key_start(options, &keys->start));
    keys->whole = keys->start;
    return rn_key_add_source(options, source, &keys->whole);
}

static rn_status find_entry(const rn_options *options, rn_source *source, rn_digest key,
                            rn_model **model)
{
    rn_file_list files = {0};
    RN_TRY(rn_source_list_files(source, &files.paths, &files.count));
    return open_entry(options, key, files, model);
}

static rn_status find_or_compile(const rn_cache_request *request, rn_source *source,
                                 rn_model **model)
{
    const rn_options *options = request->options;
    load_keys keys;
    rn_status status = find_keys(options, source, &keys);
    if (status != RN_OK) {
        return compile_without_key(options, source, status, model);
    }

    if (find_entry(options, source, keys.whole, model) == RN_OK) {
        rn_shortcut_leave(request, keys.start, source, keys.whole);
        rn_source_free(source);
        return RN_OK;
    }

    rn_options for_freezing = *options;
    for_freezing.is_to_be_frozen = true;
    RN_TRY(rn_model_compile(source, &for_freezing, model));
    ((rn_compiled_model *)*model)->options.is_to_be_frozen = false;

    store(request, keys, model);
    return RN_OK;
}

rn_status rn_cache_compile(const rn_cache_request *request, rn_source *source, rn_model **model)
{
    if (!uses_cache(request->options)) {
        return rn_model_compile(source, request->options, model);
    }

    RN_TRY(find_or_compile(request, source, model));
    announce(request->options, *model);
    return RN_OK;
}
