/* Making a session of a model's file or bytes. */
#include "runnel/load.h"
#include "bindings/onnxruntime/environment.h"
#include "bindings/onnxruntime/files.h"
#include "bindings/onnxruntime/session.h"
#include "bindings/onnxruntime/session_options.h"
#include "bindings/onnxruntime/wire.h"
#include "runnel/cache.h"

#include <stdlib.h>
#include <string.h>

#define DATA_FOLDER_KEY "session.model_external_initializers_file_folder_path"
#define CACHE_FOLDER_KEY "runnel.cache_folder"
#define ENV_ALLOCATORS_KEY "session.use_env_allocators"
#define SAVED_FORMAT_KEY "session.save_model_format"

typedef struct {
    const OrtEnv *env;
    const OrtSessionOptions *options;
    const char *path; /* NULL for a model in memory */
    ort_bytes bytes;  /* a file is mapped, and only read here to explain a failure or to save it */
} load_request;

static bool is_configured(const OrtSessionOptions *options, const char *key, const char *value)
{
    const char *given = GetKeyValue(&options->config, key);
    return given != NULL && strcmp(given, value) == 0;
}

static OrtStatus *supply_weight(rn_options *translated, const char *name, const OrtValue *value)
{
    rn_tensor *unstaged = NULL;
    ORT_TRY(value->staged != NULL ? ort_value_unstage(value, &unstaged) : NULL);

    rn_status status =
        rn_options_supply_weight(translated, name, unstaged != NULL ? unstaged : value->tensor);
    rn_tensor_free(unstaged);
    return ort_check(status);
}

static OrtStatus *supply_parts(const OrtSessionOptions *options, rn_options *translated)
{
    for (size_t i = 0; i < options->dims.count; i++) {
        int64_t size = strtoll(options->dims.values[i], NULL, 10);
        ORT_TRY(ort_check(rn_options_supply_dim(translated, options->dims.keys[i], size)));
    }
    for (size_t i = 0; i < options->weights.count; i++) {
        ORT_TRY(supply_weight(translated, options->weights.names[i], options->weights.values[i]));
    }
    for (size_t i = 0; i < options->data_files.count; i++) {
        const rn_tensor *bytes = options->data_files.values[i]->tensor;
        ORT_TRY(
            ort_check(rn_options_supply_data_file(translated, options->data_files.names[i],
                                                  rn_tensor_data(bytes), rn_tensor_bytes(bytes))));
    }
    return NULL;
}

static OrtStatus *translate_options(const load_request *request, rn_options *translated)
{
    const OrtSessionOptions *options = request->options;
    rn_options_set_optimize(translated, !options->skips_optimizer);
    if (is_configured(options, ENV_ALLOCATORS_KEY, "1")) {
        ort_share_allocator(request->env, translated);
    }

    const char *folder = GetKeyValue(&options->config, DATA_FOLDER_KEY);
    folder = folder != NULL && folder[0] != '\0' ? folder : ".";
    ORT_TRY(ort_check(rn_options_set_data_folder(translated, folder)));
    const char *cache = GetKeyValue(&options->config, CACHE_FOLDER_KEY);
    ORT_TRY(ort_check(rn_options_set_cache_folder(translated, cache)));
    ORT_TRY(supply_parts(options, translated));

    return options->uses_global_threads
               ? ort_share_threads(request->env, translated)
               : ort_check(rn_options_set_threads(translated, options->threads));
}

static rn_status load(const load_request *request, const rn_options *options, rn_model **model)
{
    return request->path != NULL
               ? rn_model_load(request->path, options, model)
               : rn_model_load_copy(request->bytes.at, request->bytes.size, options, model);
}

static bool is_ort_format(ort_bytes bytes)
{
    static const char identifier[] = "ORTM";
    const size_t offset = sizeof(uint32_t);
    return bytes.size >= offset + strlen(identifier) &&
           memcmp(bytes.at + offset, identifier, strlen(identifier)) == 0;
}

static OrtStatus *explain_failure(const load_request *request, rn_status status)
{
    if (status == RN_INVALID_MODEL && is_ort_format(request->bytes)) {
        return ort_fail(ORT_NOT_IMPLEMENTED, "Runnel cannot read .ort files; load the .onnx file "
                                             "from which this one was converted");
    }
    if (status == RN_INVALID_MODEL && !ort_is_protobuf(request->bytes)) {
        return ort_fail(ORT_INVALID_PROTOBUF, "%s", rn_last_error());
    }
    return ort_fail_as(status);
}

static OrtStatus *load_model(const load_request *request, rn_model **model)
{
    rn_options *options = NULL;
    ORT_TRY(ort_check(rn_options_create(&options)));

    OrtStatus *status = translate_options(request, options);
    if (status == NULL) {
        rn_status loaded = load(request, options, model);
        status = loaded == RN_OK ? NULL : explain_failure(request, loaded);
    }
    rn_options_free(options);
    return status;
}

/* What keeps a copy of the model's file from serving at `path`, or NULL. */
static const char *find_obstacle(const load_request *request, const rn_model *model,
                                 const char *path)
{
    const OrtSessionOptions *options = request->options;
    const char *extension = strrchr(path, '.');
    if (is_configured(options, SAVED_FORMAT_KEY, "ORT") ||
        (extension != NULL && strcmp(extension, ".ort") == 0)) {
        return "in the .ort format";
    }
    if (options->weights.count > 0 || options->data_files.count > 0) {
        return "with the initializers that the options add";
    }

    bool has_data_files = rn_model_file_count(model) > (request->path != NULL);
    if (has_data_files && (request->path == NULL || !ort_in_one_folder(request->path, path))) {
        return "outside the folder of a model with external data";
    }
    return NULL;
}

/* Runnel optimizes as it loads, and its graphs have no file format. The original serves as well. */
static OrtStatus *save_model(const load_request *request, const rn_model *model)
{
    const char *path = request->options->saved_path;
    const char *obstacle = find_obstacle(request, model, path);
    if (obstacle != NULL) {
        return ort_fail(ORT_NOT_IMPLEMENTED, "Runnel cannot save %s %s", path, obstacle);
    }
    return ort_file_write(path, request->bytes);
}

static OrtStatus *check_not_cancelled(const OrtSessionOptions *options)
{
    return options->is_load_cancelled ? ort_fail(ORT_MODEL_LOAD_CANCELED, "the load was cancelled")
                                      : NULL;
}

static OrtStatus *finish_session(const load_request *request, int64_t start_ns, OrtSession *session)
{
    const OrtSessionOptions *options = request->options;
    ORT_TRY(check_not_cancelled(options));
    ORT_TRY(options->saved_path != NULL ? save_model(request, session->model) : NULL);

    if (options->profile_prefix != NULL) {
        ORT_TRY(ort_profile_start(&session->profile, options->profile_prefix, start_ns));
        ort_profile_add_load(&session->profile, (ort_span){start_ns, ort_clock_ns()});
    }
    return NULL;
}

static OrtStatus *create_session(load_request request, OrtSession **session)
{
    static const OrtSessionOptions defaults;
    request.options = request.options != NULL ? request.options : &defaults;

    int64_t start_ns = ort_clock_ns();
    rn_model *model = NULL;
    ORT_TRY(check_not_cancelled(request.options));
    ORT_TRY(load_model(&request, &model));
    ORT_TRY(ort_session_create(model, session));

    OrtStatus *status = finish_session(&request, start_ns, *session);
    if (status != NULL) {
        ort_session_free(*session);
        *session = NULL;
    }
    return status;
}

OrtStatus *CreateSession(const OrtEnv *env, const char *path, const OrtSessionOptions *options,
                         OrtSession **session)
{
    *session = NULL;
    if (path == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the model's path is NULL");
    }

    load_request request = {env, options, .path = path};
    ORT_TRY(ort_file_open(path, &request.bytes));

    OrtStatus *status = create_session(request, session);
    ort_file_close(request.bytes);
    return status;
}

OrtStatus *CreateSessionFromArray(const OrtEnv *env, const void *bytes, size_t size,
                                  const OrtSessionOptions *options, OrtSession **session)
{
    *session = NULL;
    return create_session((load_request){env, options, .bytes = {bytes, size}}, session);
}

OrtStatus *CreateSessionWithPrepackedWeightsContainer(const OrtEnv *env, const char *path,
                                                      const OrtSessionOptions *options,
                                                      OrtPrepackedWeightsContainer *container,
                                                      OrtSession **session)
{
    (void)container;
    return CreateSession(env, path, options, session);
}

OrtStatus *CreateSessionFromArrayWithPrepackedWeightsContainer(
    const OrtEnv *env, const void *bytes, size_t size, const OrtSessionOptions *options,
    OrtPrepackedWeightsContainer *container, OrtSession **session)
{
    (void)container;
    return CreateSessionFromArray(env, bytes, size, options, session);
}
