/*
 * The whole public API of Runnel, an ONNX inference runtime. Unless a header says otherwise:
 *
 * - Arguments are borrowed for the call alone, and no pointer may be NULL.
 * - A handle that comes back through a pointer to a pointer is the caller's to free, and is set to
 *   NULL on failure. A pointer that is returned belongs to the object that gave it.
 * - A function that takes a handle as const only reads it, and any number of threads may do that at
 *   once. One that takes it without const needs it to itself.
 */
#ifndef RUNNEL_RUNNEL_H
#define RUNNEL_RUNNEL_H

#include "runnel/apply.h"
#include "runnel/attributes.h"
#include "runnel/blas.h"
#include "runnel/builder.h"
#include "runnel/cache.h"
#include "runnel/compute.h"
#include "runnel/custom.h"
#include "runnel/device.h"
#include "runnel/dim.h"
#include "runnel/generator.h"
#include "runnel/inspect.h"
#include "runnel/library.h"
#include "runnel/list.h"
#include "runnel/load.h"
#include "runnel/look.h"
#include "runnel/make.h"
#include "runnel/mask.h"
#include "runnel/model.h"
#include "runnel/move.h"
#include "runnel/options.h"
#include "runnel/random.h"
#include "runnel/scope.h"
#include "runnel/session.h"
#include "runnel/status.h"
#include "runnel/stream.h"
#include "runnel/stream_options.h"
#include "runnel/tensor.h"
#include "runnel/thread_pool.h"

#endif
