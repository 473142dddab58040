/* What release 0.2 declares for devices. */
#include <runnel/runnel.h>

/* NOLINTBEGIN(readability-redundant-declaration) */

rn_status rn_device_list(const rn_device *const **devices, size_t *count);
rn_status rn_device_find(const char *name, const rn_device **device);
const char *rn_device_name(const rn_device *device);
const char *rn_device_description(const rn_device *device);
uint64_t rn_device_memory_size(const rn_device *device);
void rn_options_set_device(rn_options *options, const rn_device *device);
rn_status rn_options_suggest_device(rn_options *options, const char *name);
const rn_device *rn_model_device(const rn_model *model);
const rn_device *rn_tensor_device(const rn_tensor *tensor);
rn_status rn_tensor_create_on(const rn_device *device, rn_dtype dtype, const int64_t *shape,
                              int rank, rn_tensor **tensor);
rn_status rn_tensor_copy_to(const rn_tensor *source, const rn_device *device, rn_dtype dtype,
                            rn_tensor **tensor);
rn_tensor *rn_full_on(rn_scope *scope, const rn_device *device, rn_dtype dtype, rn_ints shape,
                      double value);
rn_tensor *rn_to(rn_scope *scope, const rn_tensor *tensor, const rn_device *device, rn_dtype dtype);
rn_status rn_session_leave_on_device(rn_session *session, size_t index, bool leaves);
rn_status rn_session_bind_output_tensor(rn_session *session, size_t index, rn_tensor *tensor);

/* NOLINTEND(readability-redundant-declaration) */

_Static_assert(RN_DEVICE_ERROR == 8, "status");
