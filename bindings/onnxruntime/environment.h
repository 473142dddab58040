/* The environment: what the sessions of a process share. Any thread may use it. */
#ifndef ORT_ENVIRONMENT_H
#define ORT_ENVIRONMENT_H

#include "bindings/onnxruntime/status.h"
#include "runnel/options.h"

/* ONNX Runtime takes any count, where the engine has a range. */
int ort_clamp_threads(int threads);

/* Has a model use the global thread pool. It fails if the environment has none. */
OrtStatus *ort_share_threads(const OrtEnv *env, rn_options *options);

/* Has a model use the allocator that the program registered, if there is one. */
void ort_share_allocator(const OrtEnv *env, rn_options *options);

#endif
