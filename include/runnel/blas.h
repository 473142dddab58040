/* The one process-wide setting, which belongs to OpenBLAS. */
#ifndef RUNNEL_BLAS_H
#define RUNNEL_BLAS_H

#include "runnel/library.h"

/*
 * Lets Runnel set OpenBLAS to one thread when it first needs it. That affects every user of
 * OpenBLAS in the process, so Runnel never does it unasked. Large float32 products of two run-time
 * operands go through OpenBLAS only when it is a thread-safe build on one thread, since Runnel
 * shares the work among its own threads. OpenBLAS then starts none of its own. Any thread may call
 * it, before loading models.
 */
RN_API void rn_blas_use_one_thread(void);

#endif
