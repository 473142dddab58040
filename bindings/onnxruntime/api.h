/*
 * ONNX Runtime's C interface, as a program sees it. The names, numbers and layouts are ONNX
 * Runtime's, and so are the contracts, which its documentation gives.
 */
#ifndef ORT_API_H
#define ORT_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each version's table is a prefix of the next one's, so one table serves them all. */
#define ORT_API_VERSION 32
#define ORT_RELEASE "1.32.0"

typedef struct OrtArenaCfg OrtArenaCfg;
typedef struct OrtCompileApi OrtCompileApi;
typedef struct OrtEnv OrtEnv;
typedef struct OrtEpDevice OrtEpDevice;
typedef struct OrtHardwareDevice OrtHardwareDevice;
typedef struct OrtIoBinding OrtIoBinding;
typedef struct OrtKeyValuePairs OrtKeyValuePairs;
typedef struct OrtLoraAdapter OrtLoraAdapter;
typedef struct OrtMapTypeInfo OrtMapTypeInfo;
typedef struct OrtMemoryInfo OrtMemoryInfo;
typedef struct OrtModelMetadata OrtModelMetadata;
typedef struct OrtOptionalTypeInfo OrtOptionalTypeInfo;
typedef struct OrtPrepackedWeightsContainer OrtPrepackedWeightsContainer;
typedef struct OrtRunOptions OrtRunOptions;
typedef struct OrtSequenceTypeInfo OrtSequenceTypeInfo;
typedef struct OrtSession OrtSession;
typedef struct OrtSessionOptions OrtSessionOptions;
typedef struct OrtStatus OrtStatus;
typedef struct OrtSyncStream OrtSyncStream;
typedef struct OrtTensorTypeAndShapeInfo OrtTensorTypeAndShapeInfo;
typedef struct OrtThreadingOptions OrtThreadingOptions;
typedef struct OrtTypeInfo OrtTypeInfo;
typedef struct OrtValue OrtValue;

typedef enum {
    ORT_OK = 0,
    ORT_FAIL = 1,
    ORT_INVALID_ARGUMENT = 2,
    ORT_NO_SUCHFILE = 3,
    ORT_INVALID_PROTOBUF = 7,
    ORT_NOT_IMPLEMENTED = 9,
    ORT_INVALID_GRAPH = 10,
    ORT_MODEL_LOAD_CANCELED = 12,
} OrtErrorCode;

/* Up to FLOAT4E2M1, these are ONNX's numbers. */
typedef enum {
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UNDEFINED = 0,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT = 1,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8 = 2,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32 = 6,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64 = 7,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING = 8,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT4 = 22,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT4E2M1 = 23,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT2 = 24,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_INT2 = 25,
    ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT8E8M0 = 26,
} ONNXTensorElementDataType;

typedef enum {
    ONNX_TYPE_UNKNOWN = 0,
    ONNX_TYPE_TENSOR = 1,
    ONNX_TYPE_SEQUENCE = 2,
    ONNX_TYPE_MAP = 3,
    ONNX_TYPE_OPTIONAL = 6,
} ONNXType;

typedef enum {
    ORT_LOGGING_LEVEL_VERBOSE = 0,
    ORT_LOGGING_LEVEL_FATAL = 4,
} OrtLoggingLevel;

typedef enum {
    ORT_DISABLE_ALL = 0,
    ORT_ENABLE_LAYOUT = 3,
    ORT_ENABLE_ALL = 99,
} GraphOptimizationLevel;

typedef enum {
    ORT_SEQUENTIAL = 0,
    ORT_PARALLEL = 1,
} ExecutionMode;

typedef enum {
    ORT_PROJECTION_C = 0,
} OrtLanguageProjection;

typedef enum {
    OrtExecutionProviderDevicePolicy_DEFAULT = 0,
} OrtExecutionProviderDevicePolicy;

typedef enum {
    OrtInvalidAllocator = -1,
    OrtDeviceAllocator = 0,
    OrtArenaAllocator = 1,
} OrtAllocatorType;

typedef enum {
    OrtMemTypeCPUOutput = -1,
    OrtMemTypeDefault = 0,
} OrtMemType;

typedef enum {
    OrtDeviceMemoryType_DEFAULT = 0,
    OrtDeviceMemoryType_HOST_ACCESSIBLE = 5,
} OrtDeviceMemoryType;

typedef enum {
    OrtMemoryInfoDeviceType_CPU = 0,
    OrtMemoryInfoDeviceType_GPU = 1,
} OrtMemoryInfoDeviceType;

typedef enum {
    OrtHardwareDeviceType_CPU = 0,
} OrtHardwareDeviceType;

/* A program's own has only the members of its `version`. */
typedef struct OrtAllocator OrtAllocator;
struct OrtAllocator {
    uint32_t version;
    void *(*Alloc)(OrtAllocator *allocator, size_t size);
    void (*Free)(OrtAllocator *allocator, void *memory);
    const OrtMemoryInfo *(*Info)(const OrtAllocator *allocator);
    void *(*Reserve)(OrtAllocator *allocator, size_t size);
    OrtStatus *(*GetStats)(const OrtAllocator *allocator, OrtKeyValuePairs **stats);
    void *(*AllocOnStream)(OrtAllocator *allocator, size_t size, OrtSyncStream *stream);
    OrtStatus *(*Shrink)(OrtAllocator *allocator);
};

typedef void (*OrtLoggingFunction)(void *user, OrtLoggingLevel severity, const char *category,
                                   const char *log_id, const char *place, const char *message);

typedef void (*RunAsyncCallbackFn)(void *user, OrtValue **outputs, size_t output_count,
                                   OrtStatus *status);

typedef struct {
    uint32_t version;
    int32_t logging_severity_level;
    const char *log_id;
    OrtLoggingFunction custom_logging_function;
    void *custom_logging_param;
    const OrtThreadingOptions *threading_options;
    const OrtKeyValuePairs *config_entries;
} OrtEnvCreationOptions;

/* NOLINTBEGIN(bugprone-macro-parentheses) */
typedef struct {
#define SERVED_AS(type, name, ...) type (*name)(__VA_ARGS__);
#define ACCEPTED(name, ...) OrtStatus *(*name)(__VA_ARGS__);
#define REFUSED(name) OrtStatus *(*name)(void);
#define INERT(name) void *(*name)(void);
#include "bindings/onnxruntime/entries.def"
} OrtApi;
/* NOLINTEND(bugprone-macro-parentheses) */

typedef struct {
    const OrtApi *(*GetApi)(uint32_t version);
    const char *(*GetVersionString)(void);
} OrtApiBase;

/* All that the library exports. */
__attribute__((visibility("default"))) const OrtApiBase *OrtGetApiBase(void);
__attribute__((visibility("default"))) OrtStatus *
OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions *options, int uses_arena);

#endif
