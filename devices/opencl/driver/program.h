/* Building kernels from the files of devices/opencl/kernels/, which the build embeds. */
#ifndef OCL_DRIVER_PROGRAM_H
#define OCL_DRIVER_PROGRAM_H

#include "devices/opencl/driver/device.h"

enum {
    OCL_MOST_FILES = 6
};

/* A program is arguments.h, prelude.cl, `before`, the files and `after`. Either text may be NULL.
 */
typedef struct {
    const char *kernel; /* the name of its one kernel */
    const char *before;
    const char *files[OCL_MOST_FILES];
    const char *after;
} ocl_recipe;

/* The kernel lasts as long as the process. Each is built once, or else read from the disk. */
RN_MUST_CHECK rn_status ocl_get_kernel(ocl_device *device, const ocl_recipe *recipe,
                                       cl_kernel *kernel);

typedef struct {
    const char *name;
    const char *text;
} ocl_file;

/* It ends in zeros. */
extern const ocl_file ocl_files[];

#endif
