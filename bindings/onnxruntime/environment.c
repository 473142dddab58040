/* The environment, with its thread pool and its allocator. Runnel logs nothing. */
#include "bindings/onnxruntime/environment.h"

#include "bindings/onnxruntime/memory.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 256
};

struct OrtThreadingOptions {
    int threads;
};

/* A process has one. Whoever creates it first sets it up, and the last to release it ends it. */
struct OrtEnv {
    pthread_mutex_t lock;
    size_t holders;
    rn_thread_pool *pool;
    OrtAllocator *_Atomic allocator;
};

static OrtEnv environment = {.lock = PTHREAD_MUTEX_INITIALIZER};

int ort_clamp_threads(int threads)
{
    return threads < 0 ? 0 : threads > MOST_THREADS ? MOST_THREADS : threads;
}

OrtStatus *CreateThreadingOptions(OrtThreadingOptions **options)
{
    *options = calloc(1, sizeof **options);
    return ort_check_memory(*options);
}

void ReleaseThreadingOptions(OrtThreadingOptions *options)
{
    free(options);
}

OrtStatus *SetGlobalIntraOpNumThreads(OrtThreadingOptions *options, int threads)
{
    options->threads = ort_clamp_threads(threads);
    return NULL;
}

OrtStatus *CreateEnvWithGlobalThreadPools(OrtLoggingLevel level, const char *log_id,
                                          const OrtThreadingOptions *threading, OrtEnv **env)
{
    (void)level;
    (void)log_id;
    rn_status status = RN_OK;

    pthread_mutex_lock(&environment.lock);
    if (environment.holders == 0 && threading != NULL) {
        status = rn_thread_pool_create(threading->threads, &environment.pool);
    }
    environment.holders += status == RN_OK;
    pthread_mutex_unlock(&environment.lock);

    *env = status == RN_OK ? &environment : NULL;
    return ort_check(status);
}

OrtStatus *CreateEnv(OrtLoggingLevel level, const char *log_id, OrtEnv **env)
{
    return CreateEnvWithGlobalThreadPools(level, log_id, NULL, env);
}

OrtStatus *CreateEnvWithCustomLoggerAndGlobalThreadPools(OrtLoggingFunction logger, void *user,
                                                         OrtLoggingLevel level, const char *log_id,
                                                         const OrtThreadingOptions *threading,
                                                         OrtEnv **env)
{
    (void)logger;
    (void)user;
    return CreateEnvWithGlobalThreadPools(level, log_id, threading, env);
}

OrtStatus *CreateEnvWithCustomLogger(OrtLoggingFunction logger, void *user, OrtLoggingLevel level,
                                     const char *log_id, OrtEnv **env)
{
    return CreateEnvWithCustomLoggerAndGlobalThreadPools(logger, user, level, log_id, NULL, env);
}

OrtStatus *CreateEnvWithOptions(const OrtEnvCreationOptions *options, OrtEnv **env)
{
    if (options == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the environment's options are NULL");
    }
    return CreateEnvWithGlobalThreadPools((OrtLoggingLevel)options->logging_severity_level,
                                          options->log_id, options->threading_options, env);
}

void ReleaseEnv(OrtEnv *env)
{
    if (env == NULL) {
        return;
    }

    pthread_mutex_lock(&env->lock);
    if (--env->holders == 0) {
        rn_thread_pool_free(env->pool);
        env->pool = NULL;
        env->allocator = NULL;
    }
    pthread_mutex_unlock(&env->lock);
}

OrtStatus *ort_share_threads(const OrtEnv *env, rn_options *options)
{
    if (env->pool == NULL) {
        return ort_fail(ORT_FAIL, "a session without threads of its own needs an environment from "
                                  "CreateEnvWithGlobalThreadPools");
    }
    rn_options_set_thread_pool(options, env->pool);
    return NULL;
}

/* An allocator promises no alignment. So each block has some slack, and notes where it begins. */
static void *allocate_aligned(void *user, size_t size, size_t alignment)
{
    OrtAllocator *allocator = user;
    size_t slack = sizeof(void *) + alignment;
    char *block = size <= SIZE_MAX - slack ? allocator->Alloc(allocator, size + slack) : NULL;
    if (block == NULL) {
        return NULL;
    }

    char *memory = block + slack - (uintptr_t)(block + slack) % alignment;
    memcpy(memory - sizeof block, &block, sizeof block);
    return memory;
}

static void free_aligned(void *user, void *memory)
{
    void *block = NULL;
    memcpy(&block, (char *)memory - sizeof block, sizeof block);
    ort_free(user, block);
}

void ort_share_allocator(const OrtEnv *env, rn_options *options)
{
    OrtAllocator *allocator = env->allocator;
    if (allocator != NULL && allocator != ort_default_allocator()) {
        rn_options_set_allocator(options, allocate_aligned, free_aligned, allocator);
    }
}

OrtStatus *RegisterAllocator(OrtEnv *env, OrtAllocator *allocator)
{
    ORT_TRY(ort_check_cpu_memory(allocator->Info(allocator)));
    env->allocator = allocator;
    return NULL;
}

OrtStatus *CreateAndRegisterAllocator(OrtEnv *env, const OrtMemoryInfo *info,
                                      const OrtArenaCfg *arena)
{
    (void)arena;
    ORT_TRY(ort_check_cpu_memory(info));
    return RegisterAllocator(env, ort_default_allocator());
}

OrtStatus *UnregisterAllocator(OrtEnv *env, const OrtMemoryInfo *info)
{
    ORT_TRY(ort_check_cpu_memory(info));
    if (atomic_exchange(&env->allocator, NULL) == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "no allocator is registered");
    }
    return NULL;
}

OrtStatus *GetSharedAllocator(OrtEnv *env, const OrtMemoryInfo *info, OrtAllocator **allocator)
{
    OrtAllocator *registered = env->allocator;
    *allocator = NULL;
    if (info->device_type == OrtMemoryInfoDeviceType_CPU) {
        *allocator = registered != NULL ? registered : ort_default_allocator();
    }
    return NULL;
}

/* Runnel plans its memory ahead, and has no arena to tune. */
OrtStatus *CreateArenaCfgV2(const char *const *keys, const size_t *values, size_t count,
                            OrtArenaCfg **arena)
{
    (void)keys;
    (void)values;
    (void)count;
    *arena = (OrtArenaCfg *)&environment;
    return NULL;
}

OrtStatus *CreateArenaCfg(size_t most_bytes, int growth, int first_chunk_bytes, int most_dead_bytes,
                          OrtArenaCfg **arena)
{
    (void)most_bytes;
    (void)growth;
    (void)first_chunk_bytes;
    (void)most_dead_bytes;
    return CreateArenaCfgV2(NULL, NULL, 0, arena);
}

/* Each model packs its own weights. */
OrtStatus *CreatePrepackedWeightsContainer(OrtPrepackedWeightsContainer **container)
{
    *container = (OrtPrepackedWeightsContainer *)&environment;
    return NULL;
}
