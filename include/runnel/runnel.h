/* The whole public API of Runnel, an ONNX inference runtime. */
#ifndef RUNNEL_RUNNEL_H
#define RUNNEL_RUNNEL_H

#include "runnel/blas.h"
#include "runnel/dim.h"
#include "runnel/inspect.h"
#include "runnel/library.h"
#include "runnel/load.h"
#include "runnel/model.h"
#include "runnel/options.h"
#include "runnel/session.h"
#include "runnel/status.h"
#include "runnel/stream.h"
#include "runnel/stream_options.h"
#include "runnel/tensor.h"

#endif
