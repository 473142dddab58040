/* From the engine's geometry of a window to strides and steps. */
#include "devices/opencl/ops/window.h"

enum {
    /* The limit on an attribute, which keeps all places of a window within 32 bits. */
    LARGEST_ATTRIBUTE = 1 << 14
};

static bool is_moderate(const rn_int_list *list)
{
    for (int i = 0; i < list->count; i++) {
        if (list->at[i] > LARGEST_ATTRIBUTE) {
            return false;
        }
    }
    return true;
}

const char *ocl_refuse_window(const rn_window *window, const rn_fact *input)
{
    if (input->rank - 2 > OCL_WINDOW_RANK) {
        return "the device's windows have at most 3 spatial axes";
    }

    bool fits = is_moderate(&window->kernel_shape) && is_moderate(&window->strides) &&
                is_moderate(&window->dilations) && is_moderate(&window->pads);
    return fits ? NULL : "the device's windows have sizes, steps and pads of at most 16384";
}

static void check_reach(ocl_plan *plan, const rn_geometry *geometry, int axis)
{
    int64_t span = geometry->taps.kernel[axis] * geometry->taps.dilations[axis];
    int64_t pads = geometry->pads[axis].constant + geometry->pads_after[axis].constant;
    if (plan->status == RN_OK && span + pads > OCL_MOST_ELEMENTS / 2) {
        plan->status =
            RN_FAIL(RN_LIMIT, "on a device, a window and its pads may span at most %d positions",
                    OCL_MOST_ELEMENTS / 2);
    }
}

ocl_window ocl_window_of(ocl_plan *plan, const rn_window *window, const rn_geometry *geometry,
                         const rn_tensor *input, const rn_tensor *output)
{
    rn_layout from = rn_layout_of(input);
    rn_layout to = rn_layout_of(output);
    int channel_axis = rn_window_channel_axis(window, input->rank);

    ocl_window described = {
        .images = (int)input->shape[0],
        .input_image_stride = (int)from.strides[0],
        .input_channel_stride = (int)from.strides[channel_axis],
        .output_image_stride = (int)to.strides[0],
        .output_channel_stride = (int)to.strides[channel_axis],
        .is_channels_last = window->channels_last,
    };
    for (int i = 0; i < ocl_first_window_axis(geometry); i++) {
        described.axes[i] = (ocl_window_axis){
            .positions = 1, .taps = 1, .tap_step = 1, .input_size = 1, .padded_end = 1};
    }

    const rn_taps *taps = &geometry->taps;
    for (int axis = 0; axis < taps->rank; axis++) {
        int own_axis = rn_window_first_spatial_axis(window) + axis;
        check_reach(plan, geometry, axis);
        described.axes[ocl_first_window_axis(geometry) + axis] = (ocl_window_axis){
            .positions = (int)output->shape[own_axis],
            .origin = (int)-geometry->pads[axis].constant,
            .step = (int)taps->strides[axis],
            .taps = (int)taps->kernel[axis],
            .tap_step = (int)taps->dilations[axis],
            .input_size = (int)input->shape[own_axis],
            .input_stride = (int)from.strides[own_axis],
            .output_stride = (int)to.strides[own_axis],
            .weight_stride = (int)rn_box_volume(taps->kernel + axis + 1, taps->rank - axis - 1),
            .padded_end = (int)(input->shape[own_axis] + geometry->pads_after[axis].constant),
        };
    }
    return described;
}
