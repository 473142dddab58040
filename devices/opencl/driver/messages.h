/*
 * This library has its own copy of the engine's helpers, but must share the engine's failure
 * messages. So it defines the functions of runtime/base/status.h that those helpers call.
 */
#ifndef OCL_DRIVER_MESSAGES_H
#define OCL_DRIVER_MESSAGES_H

#include "runtime/tensor/device.h"

/* Call it before anything can fail. One process may hold several engines, of which one is served.
 */
bool ocl_serve(const rn_device_host *host);

#endif
