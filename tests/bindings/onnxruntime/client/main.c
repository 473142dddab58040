/* Usage: onnxruntime_client LIBRARY [FILTER], in a folder that holds the models. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const OrtApiBase *api_base;
const OrtApi *ort;
OrtEnv *env;
OrtAllocator *heap;
OrtMemoryInfo *cpu;

static bool open_library(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void *symbol = library != NULL ? dlsym(library, "OrtGetApiBase") : NULL;
    if (symbol == NULL) {
        fprintf(stderr, "%s\n", dlerror());
        return false;
    }

    const OrtApiBase *(*get_api_base)(void) = NULL;
    memcpy(&get_api_base, &symbol, sizeof symbol);
    api_base = get_api_base();
    ort = api_base->GetApi(ORT_API_VERSION);
    return ort != NULL;
}

static bool set_up(void)
{
    OrtThreadingOptions *threading = NULL;
    bool is_ready = ort->CreateThreadingOptions(&threading) == NULL &&
                    ort->SetGlobalIntraOpNumThreads(threading, 2) == NULL &&
                    ort->SetGlobalSpinControl(threading, false) == NULL &&
                    ort->CreateEnvWithGlobalThreadPools(ORT_LOGGING_LEVEL_FATAL, "client",
                                                        threading, &env) == NULL;
    ort->ReleaseThreadingOptions(threading);

    return is_ready && ort->DisableTelemetryEvents(env) == NULL &&
           ort->GetAllocatorWithDefaultOptions(&heap) == NULL &&
           ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &cpu) == NULL;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !open_library(argv[1]) || !set_up()) {
        return EXIT_FAILURE;
    }

    const test_suite suites[] = {
        {"values", value_cases},    {"descriptions", description_cases}, {"loading", loading_cases},
        {"running", running_cases}, {"threading", threading_cases},      {"runnel", runnel_cases},
    };
    size_t count = sizeof suites / sizeof suites[0];
    bool is_runnel = strstr(ort->GetBuildInfoString(), "Runnel") != NULL;
    bool has_passed = test_run(suites, is_runnel ? count : count - 1, argc > 2 ? argv[2] : "");

    ort->ReleaseMemoryInfo(cpu);
    ort->ReleaseEnv(env);
    return has_passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
