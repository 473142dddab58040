/*
 * Devices, such as GPUs, and the tensors that lie on them. NULL stands for the CPU throughout. A
 * device lasts as long as the process and is never freed, and any number of threads may use it. A
 * forked child cannot use the devices of its parent.
 *
 * Calls that use a device wait until it is done. They fail with RN_OUT_OF_MEMORY if it is full, and
 * with RN_DEVICE_ERROR if it is lost or its driver fails. Every handle can still be freed then.
 */
#ifndef RUNNEL_DEVICE_H
#define RUNNEL_DEVICE_H

#include "runnel/scope.h"
#include "runnel/session.h"

typedef struct rn_device rn_device;

/*
 * Lists the devices beside the CPU, with GPUs first. It loads librunnel-opencl and the driver, and
 * fails with RN_UNSUPPORTED if one is missing. The list lasts as long as the process.
 */
RN_API RN_MUST_CHECK rn_status rn_device_list(const rn_device *const **devices, size_t *count);

/* Takes "cpu", "opencl:N" for an entry of that list, or "opencl" for the first. */
RN_API RN_MUST_CHECK rn_status rn_device_find(const char *name, const rn_device **device);

/* Such as "cpu" or "opencl:0". */
RN_API const char *rn_device_name(const rn_device *device);

/* What its driver calls it. For the CPU, that is its name. */
RN_API const char *rn_device_description(const rn_device *device);

/* The bytes of memory that it has. For the CPU, those that the process may use. */
RN_API uint64_t rn_device_memory_size(const rn_device *device);

/*
 * Has a model run on `device` the nodes that it can, and the others on the CPU. Such a model cannot
 * be streamed. The device's memory does not count towards the memory limit.
 */
RN_API void rn_options_set_device(rn_options *options, const rn_device *device);

/* The same by name, unless that call has made a choice. A model card's `device` is set this way. */
RN_API RN_MUST_CHECK rn_status rn_options_suggest_device(rn_options *options, const char *name);

RN_API const rn_device *rn_model_device(const rn_model *model);

/*
 * Where a tensor lies. One on a device holds numbers or bools, and rn_tensor_data is NULL for it.
 * rn_tensor_clone and rn_tensor_convert give tensors on the same device. The tensor library
 * computes on it there, and a session of a model on that device reads it without a copy. Other
 * calls that need its elements fail, and say how to move it.
 */
RN_API const rn_device *rn_tensor_device(const rn_tensor *tensor);

/* These two make a tensor on `device`: of zeros, and a copy that is converted as Cast does. */
RN_API RN_MUST_CHECK rn_status rn_tensor_create_on(const rn_device *device, rn_dtype dtype,
                                                   const int64_t *shape, int rank,
                                                   rn_tensor **tensor);
RN_API RN_MUST_CHECK rn_status rn_tensor_copy_to(const rn_tensor *source, const rn_device *device,
                                                 rn_dtype dtype, rn_tensor **tensor);

/*
 * The same within a scope, under the rules of runnel/scope.h. A result lies where its operands do.
 * They must all lie on one device, but for numbers and other tensors of rank 0 on the CPU.
 */
RN_API rn_tensor *rn_full_on(rn_scope *scope, const rn_device *device, rn_dtype dtype,
                             rn_ints shape, double value);
RN_API rn_tensor *rn_to(rn_scope *scope, const rn_tensor *tensor, const rn_device *device,
                        rn_dtype dtype);

/*
 * Has runs leave an output on the model's device, in memory of the session's own, which
 * rn_session_keep_output shares. False undoes it, as does rn_session_bind_output.
 */
RN_API RN_MUST_CHECK rn_status rn_session_leave_on_device(rn_session *session, size_t index,
                                                          bool leaves);

/*
 * rn_session_bind_output for the memory of a tensor of the output's dtype, on the CPU or on the
 * model's device. On a device, it must not be bound to an input or to another output as well.
 */
RN_API RN_MUST_CHECK rn_status rn_session_bind_output_tensor(rn_session *session, size_t index,
                                                             rn_tensor *tensor);

#endif
