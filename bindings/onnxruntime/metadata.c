/* A model's metadata, in a copy that may outlive its session. */
#include "bindings/onnxruntime/memory.h"
#include "bindings/onnxruntime/pairs.h"
#include "bindings/onnxruntime/session.h"

#include <stdlib.h>
#include <string.h>

#define GRAPH_DOC "graph_doc_string"

/* The engine lists those that a file has in this order, ahead of the file's own properties. */
static const char *const standard_keys[] = {
    "producer_name", "producer_version", "domain", "model_version", "doc_string", "graph_name",
};

struct OrtModelMetadata {
    OrtKeyValuePairs standard;
    OrtKeyValuePairs custom;
};

static OrtStatus *read_metadata(OrtModelMetadata *metadata, const rn_model *model)
{
    size_t next = 0;
    for (size_t i = 0; i < sizeof standard_keys / sizeof standard_keys[0]; i++) {
        const char *key = rn_model_metadata_key(model, next);
        bool is_given = key != NULL && strcmp(key, standard_keys[i]) == 0;
        const char *value = is_given ? rn_model_metadata_value(model, next++) : "";
        ORT_TRY(ort_pairs_set(&metadata->standard, standard_keys[i], value));
    }
    ORT_TRY(ort_pairs_set(&metadata->standard, GRAPH_DOC, rn_model_graph_doc(model)));

    for (; next < rn_model_metadata_count(model); next++) {
        ORT_TRY(ort_pairs_set(&metadata->custom, rn_model_metadata_key(model, next),
                              rn_model_metadata_value(model, next)));
    }
    return NULL;
}

OrtStatus *SessionGetModelMetadata(const OrtSession *session, OrtModelMetadata **metadata)
{
    *metadata = calloc(1, sizeof **metadata);
    ORT_TRY(ort_check_memory(*metadata));

    OrtStatus *status = read_metadata(*metadata, session->model);
    if (status != NULL) {
        ReleaseModelMetadata(*metadata);
        *metadata = NULL;
    }
    return status;
}

void ReleaseModelMetadata(OrtModelMetadata *metadata)
{
    if (metadata != NULL) {
        ort_pairs_clear(&metadata->standard);
        ort_pairs_clear(&metadata->custom);
        free(metadata);
    }
}

OrtStatus *ModelMetadataGetProducerName(const OrtModelMetadata *metadata, OrtAllocator *allocator,
                                        char **text)
{
    return ort_give_text(allocator, GetKeyValue(&metadata->standard, "producer_name"), text);
}

OrtStatus *ModelMetadataGetGraphName(const OrtModelMetadata *metadata, OrtAllocator *allocator,
                                     char **text)
{
    return ort_give_text(allocator, GetKeyValue(&metadata->standard, "graph_name"), text);
}

OrtStatus *ModelMetadataGetDomain(const OrtModelMetadata *metadata, OrtAllocator *allocator,
                                  char **text)
{
    return ort_give_text(allocator, GetKeyValue(&metadata->standard, "domain"), text);
}

OrtStatus *ModelMetadataGetDescription(const OrtModelMetadata *metadata, OrtAllocator *allocator,
                                       char **text)
{
    return ort_give_text(allocator, GetKeyValue(&metadata->standard, "doc_string"), text);
}

OrtStatus *ModelMetadataGetGraphDescription(const OrtModelMetadata *metadata,
                                            OrtAllocator *allocator, char **text)
{
    return ort_give_text(allocator, GetKeyValue(&metadata->standard, GRAPH_DOC), text);
}

OrtStatus *ModelMetadataGetVersion(const OrtModelMetadata *metadata, int64_t *version)
{
    *version = strtoll(GetKeyValue(&metadata->standard, "model_version"), NULL, 10);
    return NULL;
}

OrtStatus *ModelMetadataLookupCustomMetadataMap(const OrtModelMetadata *metadata,
                                                OrtAllocator *allocator, const char *key,
                                                char **text)
{
    const char *value = GetKeyValue(&metadata->custom, key);
    *text = NULL;
    return value != NULL ? ort_give_text(allocator, value, text) : NULL;
}

OrtStatus *ModelMetadataGetCustomMetadataMapKeys(const OrtModelMetadata *metadata,
                                                 OrtAllocator *allocator, char ***keys,
                                                 int64_t *count)
{
    const OrtKeyValuePairs *custom = &metadata->custom;
    void *memory = NULL;
    if (custom->count > 0) {
        ORT_TRY(AllocatorAlloc(allocator, custom->count * sizeof **keys, &memory));
    }

    char **list = memory;
    for (size_t i = 0; i < custom->count; i++) {
        OrtStatus *status = ort_give_text(allocator, custom->keys[i], &list[i]);
        if (status != NULL) {
            while (i > 0) {
                ort_free(allocator, list[--i]);
            }
            ort_free(allocator, list);
            return status;
        }
    }

    *keys = list;
    *count = (int64_t)custom->count;
    return NULL;
}
