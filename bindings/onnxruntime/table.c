/* The table of entries, and the function that hands it out. */
#include "bindings/onnxruntime/status.h"

static OrtStatus *refuse(const char *name)
{
    return ort_fail(ORT_NOT_IMPLEMENTED, "%s is not implemented by Runnel", name);
}

static void *do_nothing(void)
{
    return NULL;
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define SERVED_AS(type, name, ...)
#define ACCEPTED(name, ...)             \
    static OrtStatus *name(__VA_ARGS__) \
    {                                   \
        return NULL;                    \
    }
#define REFUSED(name)            \
    static OrtStatus *name(void) \
    {                            \
        return refuse(#name);    \
    }
#define INERT(name)
#include "bindings/onnxruntime/entries.def"
#pragma GCC diagnostic pop

static const OrtApi api = {
#define SERVED_AS(type, name, ...) name,
#define ACCEPTED(name, ...) name,
#define REFUSED(name) name,
#define INERT(name) do_nothing,
#include "bindings/onnxruntime/entries.def"
};

static OrtStatus *refuse_compiling(void)
{
    return refuse("OrtCompileApi");
}

#define FOUR_TIMES(entry) entry, entry, entry, entry

/* C# wraps each entry of this table at start-up, so it must exist. It has room to spare. */
const OrtCompileApi *GetCompileApi(void)
{
    static OrtStatus *(*const entries[])(void) = {
        FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(refuse_compiling))),
    };
    return (const OrtCompileApi *)entries;
}

const char *GetBuildInfoString(void)
{
    return "Runnel " RUNNEL_VERSION ", with the interface of ONNX Runtime " ORT_RELEASE;
}

static const OrtApi *get_api(uint32_t version)
{
    return version >= 1 && version <= ORT_API_VERSION ? &api : NULL;
}

static const char *get_version_string(void)
{
    return ORT_RELEASE;
}

const OrtApiBase *OrtGetApiBase(void)
{
    static const OrtApiBase base = {get_api, get_version_string};
    return &base;
}
