/* What the library says of itself, of its devices and of a model. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <string.h>

static void every_version_is_served_and_no_entry_is_null(void)
{
    CU_ASSERT_STRING_EQUAL(api_base->GetVersionString(), ORT_RELEASE);
    CU_ASSERT(api_base->GetApi(0) == NULL && api_base->GetApi(ORT_API_VERSION + 1) == NULL);
    for (uint32_t version = 1; version <= ORT_API_VERSION; version++) {
        CU_ASSERT(api_base->GetApi(version) == ort);
    }

    void *entries[sizeof *ort / sizeof(void *)];
    memcpy(entries, ort, sizeof entries);
    for (size_t i = 0; i < sizeof entries / sizeof entries[0]; i++) {
        CU_ASSERT(entries[i] != NULL);
    }

    CU_ASSERT(ort->GetCompileApi() != NULL);
    FAILS(ort->CreateStatus(ORT_INVALID_GRAPH, "100%s"), ORT_INVALID_GRAPH, "100%s");
}

static void the_cpu_is_a_provider_and_a_device(void)
{
    char **providers = NULL;
    int provider_count = 0;
    OK(ort->GetAvailableProviders(&providers, &provider_count));
    CU_ASSERT_STRING_EQUAL(providers[provider_count - 1], "CPUExecutionProvider");
    OK(ort->ReleaseAvailableProviders(providers, provider_count));

    const OrtEpDevice *const *devices = NULL;
    size_t count = 0;
    OK(ort->GetEpDevices(env, &devices, &count));
    REQUIRE(count > 0);
    CU_ASSERT_STRING_EQUAL(ort->EpDevice_EpName(devices[0]), "CPUExecutionProvider");
    CU_ASSERT(ort->HardwareDevice_Type(ort->EpDevice_Device(devices[0])) ==
              OrtHardwareDeviceType_CPU);

    OrtSessionOptions *options = new_options();
    FAILS(ort->SessionOptionsAppendExecutionProvider(options, "Abacus", NULL, NULL, 0),
          ORT_INVALID_ARGUMENT, "");
    OK(ort->SessionOptionsAppendExecutionProvider_V2(options, env, devices, 1, NULL, NULL, 0));
    OrtSession *session = open_model("affine.onnx", options);

    const OrtMemoryInfo *memories[2] = {NULL};
    const char *name = NULL;
    OK(ort->SessionGetMemoryInfoForOutputs(session, memories, 2));
    OK(ort->MemoryInfoGetName(memories[1], &name));
    CU_ASSERT_STRING_EQUAL(name, "Cpu");
    ort->ReleaseSession(session);
    ort->ReleaseSessionOptions(options);
}

static void memory_is_described_as_it_was_given(void)
{
    OrtMemoryInfo *info = NULL;
    OK(ort->CreateMemoryInfo("Cuda", OrtArenaAllocator, 3, OrtMemTypeDefault, &info));

    int id = 0;
    int difference = 0;
    OrtAllocatorType allocator_type = OrtInvalidAllocator;
    OrtMemoryInfoDeviceType device_type = OrtMemoryInfoDeviceType_CPU;
    OK(ort->MemoryInfoGetId(info, &id));
    OK(ort->MemoryInfoGetType(info, &allocator_type));
    OK(ort->CompareMemoryInfo(info, cpu, &difference));
    ort->MemoryInfoGetDeviceType(info, &device_type);
    CU_ASSERT(id == 3 && allocator_type == OrtArenaAllocator && difference == -1);
    CU_ASSERT(device_type == OrtMemoryInfoDeviceType_GPU);

    OrtSession *session = open_model("affine.onnx", NULL);
    OrtAllocator *allocator = NULL;
    FAILS(ort->CreateAllocator(session, info, &allocator), ORT_INVALID_ARGUMENT, "");
    ort->ReleaseSession(session);
    ort->ReleaseMemoryInfo(info);
}

/* Releases the type. */
static bool is_tensor_of(OrtTypeInfo *type, const int64_t *shape, size_t rank,
                         const char *const *symbols)
{
    const OrtTensorTypeAndShapeInfo *info = NULL;
    ONNXTensorElementDataType element_type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    size_t actual_rank = 0;
    int64_t sizes[2];
    const char *names[2];
    OK(ort->CastTypeInfoToTensorInfo(type, &info));
    OK(ort->GetTensorElementType(info, &element_type));
    OK(ort->GetDimensionsCount(info, &actual_rank));
    OK(ort->GetDimensions(info, sizes, 2));
    OK(ort->GetSymbolicDimensions(info, names, 2));

    bool is_same = element_type == FLOAT_TYPE && actual_rank == rank;
    for (size_t axis = 0; is_same && axis < rank; axis++) {
        is_same = sizes[axis] == shape[axis] && strcmp(names[axis], symbols[axis]) == 0;
    }
    ort->ReleaseTypeInfo(type);
    return is_same;
}

static void ports_have_names_and_shapes(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    size_t counts[3];
    OK(ort->SessionGetInputCount(session, &counts[0]));
    OK(ort->SessionGetOutputCount(session, &counts[1]));
    OK(ort->SessionGetOverridableInitializerCount(session, &counts[2]));
    CU_ASSERT(counts[0] == 1 && counts[1] == 2 && counts[2] == 1);

    char *names[3];
    OK(ort->SessionGetInputName(session, 0, heap, &names[0]));
    OK(ort->SessionGetOutputName(session, 1, heap, &names[1]));
    OK(ort->SessionGetOverridableInitializerName(session, 0, heap, &names[2]));
    CU_ASSERT(takes_text(names[0], "x"));
    CU_ASSERT(takes_text(names[1], "positive"));
    CU_ASSERT(takes_text(names[2], "gain"));
    FAILS(ort->SessionGetInputName(session, 1, heap, names), ORT_FAIL, "");

    OrtTypeInfo *types[4];
    OK(ort->SessionGetInputTypeInfo(session, 0, &types[0]));
    OK(ort->SessionGetOutputTypeInfo(session, 0, &types[1]));
    OK(ort->SessionGetOutputTypeInfo(session, 1, &types[2]));
    OK(ort->SessionGetOverridableInitializerTypeInfo(session, 0, &types[3]));
    ort->ReleaseSession(session);
    CU_ASSERT(is_tensor_of(types[0], SHAPE(-1, 3), NAMES("batch", "")));
    CU_ASSERT(is_tensor_of(types[1], SHAPE(-1, 3), NAMES("rows", "")));
    CU_ASSERT(is_tensor_of(types[2], SHAPE(-1), NAMES("found")));
    CU_ASSERT(is_tensor_of(types[3], SHAPE(1), NAMES("")));
}

/* Releases the type. */
static bool is_sequence_of_maps(OrtTypeInfo *type)
{
    const OrtSequenceTypeInfo *sequence = NULL;
    const OrtMapTypeInfo *map = NULL;
    OrtTypeInfo *item = NULL;
    OK(ort->CastTypeInfoToMapTypeInfo(type, &map));
    OK(ort->CastTypeInfoToSequenceTypeInfo(type, &sequence));
    REQUIRE(map == NULL && sequence != NULL);
    OK(ort->GetSequenceElementType(sequence, &item));
    ort->ReleaseTypeInfo(type);

    ONNXTensorElementDataType key_type = ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED;
    OrtTypeInfo *value_type = NULL;
    OK(ort->CastTypeInfoToMapTypeInfo(item, &map));
    OK(ort->GetMapKeyType(map, &key_type));
    OK(ort->GetMapValueType(map, &value_type));
    ort->ReleaseTypeInfo(item);
    return is_tensor_of(value_type, NULL, 0, NULL) && key_type == STRING_TYPE;
}

static void containers_describe_their_items(void)
{
    OrtSession *session = open_model("maps.onnx", NULL);
    OrtTypeInfo *type = NULL;
    OK(ort->SessionGetOutputTypeInfo(session, 0, &type));
    CU_ASSERT(is_sequence_of_maps(type));
    ort->ReleaseSession(session);

    OrtValue *keys = new_strings(TEXTS("a"));
    OrtValue *values = new_floats(SHAPE(1), FLOATS(1));
    OrtValue *map = NULL;
    OrtValue *sequence = NULL;
    OK(ort->CreateValue(VALUES(keys, values), ONNX_TYPE_MAP, &map));
    OK(ort->CreateValue(VALUES(map), ONNX_TYPE_SEQUENCE, &sequence));
    OK(ort->GetTypeInfo(sequence, &type));
    CU_ASSERT(is_sequence_of_maps(type));
    OK(ort->GetTypeInfo(values, &type));
    CU_ASSERT(is_tensor_of(type, SHAPE(1), NAMES("")));

    ort->ReleaseValue(sequence);
    ort->ReleaseValue(map);
    ort->ReleaseValue(values);
    ort->ReleaseValue(keys);
}

static void an_optional_describes_what_it_holds(void)
{
    OrtSession *session = open_model("optionals.onnx", NULL);
    OrtTypeInfo *type = NULL;
    OrtTypeInfo *item = NULL;
    const OrtOptionalTypeInfo *optional = NULL;
    ONNXType kinds[2];
    OK(ort->SessionGetInputTypeInfo(session, 0, &type));
    OK(ort->CastTypeInfoToOptionalTypeInfo(type, &optional));
    OK(ort->GetOptionalContainedTypeInfo(optional, &item));
    OK(ort->GetOnnxTypeFromTypeInfo(type, &kinds[0]));
    OK(ort->GetOnnxTypeFromTypeInfo(item, &kinds[1]));
    CU_ASSERT(kinds[0] == ONNX_TYPE_OPTIONAL && kinds[1] == ONNX_TYPE_TENSOR);

    ort->ReleaseTypeInfo(item);
    ort->ReleaseTypeInfo(type);
    ort->ReleaseSession(session);
}

static void a_shape_is_built_and_counted(void)
{
    OrtTensorTypeAndShapeInfo *info = NULL;
    size_t count = 0;
    OK(ort->CreateTensorTypeAndShapeInfo(&info));
    CU_ASSERT(!ort->TensorTypeAndShape_HasShape(info));

    OK(ort->SetDimensions(info, SHAPE(2, 5)));
    OK(ort->GetTensorShapeElementCount(info, &count));
    CU_ASSERT(count == 10 && ort->TensorTypeAndShape_HasShape(info));

    const char *names[2];
    OK(ort->SetDimensions(info, SHAPE(-1, 5)));
    OK(ort->SetSymbolicDimensions(info, TEXTS("n", "")));
    OK(ort->GetSymbolicDimensions(info, names, 2));
    CU_ASSERT(strcmp(names[0], "n") == 0 && strcmp(names[1], "") == 0);
    ort->ReleaseTensorTypeAndShapeInfo(info);
}

static void metadata_outlives_its_session(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtModelMetadata *metadata = NULL;
    OK(ort->SessionGetModelMetadata(session, &metadata));
    ort->ReleaseSession(session);

    char *text = NULL;
    int64_t number = 0;
    OK(ort->ModelMetadataGetProducerName(metadata, heap, &text));
    CU_ASSERT(takes_text(text, "maker"));
    OK(ort->ModelMetadataGetGraphName(metadata, heap, &text));
    CU_ASSERT(takes_text(text, "affine"));
    OK(ort->ModelMetadataGetDomain(metadata, heap, &text));
    CU_ASSERT(takes_text(text, ""));
    OK(ort->ModelMetadataGetDescription(metadata, heap, &text));
    CU_ASSERT(takes_text(text, "of the model"));
    OK(ort->ModelMetadataGetGraphDescription(metadata, heap, &text));
    CU_ASSERT(takes_text(text, "of the graph"));
    OK(ort->ModelMetadataGetVersion(metadata, &number));
    CU_ASSERT(number == 7);

    OK(ort->ModelMetadataLookupCustomMetadataMap(metadata, heap, "domain", &text));
    CU_ASSERT(takes_text(text, "custom"));
    OK(ort->ModelMetadataLookupCustomMetadataMap(metadata, heap, "producer_name", &text));
    CU_ASSERT(text == NULL);

    char **keys = NULL;
    OK(ort->ModelMetadataGetCustomMetadataMapKeys(metadata, heap, &keys, &number));
    CU_ASSERT(number == 1 && takes_text(keys[0], "domain"));
    OK(ort->AllocatorFree(heap, keys));
    ort->ReleaseModelMetadata(metadata);
}

const test_case description_cases[] = {
    TEST(every_version_is_served_and_no_entry_is_null),
    TEST(the_cpu_is_a_provider_and_a_device),
    TEST(memory_is_described_as_it_was_given),
    TEST(ports_have_names_and_shapes),
    TEST(containers_describe_their_items),
    TEST(an_optional_describes_what_it_holds),
    TEST(a_shape_is_built_and_counted),
    TEST(metadata_outlives_its_session),
    {0},
};
