/* A convolution whose groups are too narrow for tiles, as depthwise ones are. */

KERNEL convolve_directly(PRODUCT_OPERANDS, problem job)
{
    const int channels = job.product.matrices * job.product.columns;
    if (get_global_id(0) >= job.product.rows * channels) {
        return;
    }

    const int2 element = find_element(&job.window, channels, get_global_id(0));
    const placed_window placed = place_window(&job.window, element.x);
    const int3 taps = OF_AXES(&job.window, taps);
    left += left_at + find_matrix(&job, table, element.y / job.product.columns).x;
    right += right_at + element.y;

    long_sum total = {0.0f, 0.0f};
    for (int x = 0; x < taps.x; x++) {
        for (int y = 0; y < taps.y; y++) {
            for (int z = 0; z < taps.z; z++) {
                const int place = find_tap(&job.window, placed, (int3)(x, y, z));
                for (int i = 0; i < job.in_channels; i++) {
                    const float input = place != OCL_OUTSIDE
                                            ? left[place + i * job.window.input_channel_stride]
                                            : 0.0f;
                    add_to(&total, input * right[find_weights(&job, (int3)(x, y, z), i)]);
                }
            }
        }
    }

    const destination target = {bias + bias_at, residual + residual_at, output + output_at};
    const int place = placed.output_start + element.y * job.window.output_channel_stride;
    store_result(job.product.epilogue, target, (int2)(place, element.y), total.sum);
}
