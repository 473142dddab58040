/* Pools. A maximum passes over NaN, and is -FLT_MAX for a window that holds only padding. */

/* Of `count` taps that are `step` apart from `start` on, how many lie before `end`. */
int3 taps_before(int3 end, int3 start, int3 step, int3 count)
{
    return min((max(end - start, (int3)0) + step - 1) / step, count);
}

void add_tap(int kind, long_sum *pooled, float x)
{
    if (kind == OCL_POOL_MAX) {
        pooled->sum = fmax(pooled->sum, x);
    } else {
        add_to(pooled, kind == OCL_POOL_L1 ? fabs(x) : kind == OCL_POOL_L2 ? x * x : x);
    }
}

KERNEL pool(global const float *input, ulong input_at, global float *output, ulong output_at,
            ocl_pool job)
{
    if (get_global_id(0) >= job.count) {
        return;
    }

    const int2 element = find_element(&job.window, job.channels, get_global_id(0));
    const placed_window placed = place_window(&job.window, element.x);
    input += input_at + element.y * job.window.input_channel_stride;

    const int3 steps = OF_AXES(&job.window, tap_step);
    const int3 taps = OF_AXES(&job.window, taps);
    const int3 first = taps_before((int3)0, placed.corner, steps, taps);
    const int3 end = taps_before(OF_AXES(&job.window, input_size), placed.corner, steps, taps);

    long_sum total = {job.kind == OCL_POOL_MAX ? -INFINITY : 0.0f, 0.0f};
    for (int x = first.x; x < end.x; x++) {
        for (int y = first.y; y < end.y; y++) {
            for (int z = first.z; z < end.z; z++) {
                add_tap(job.kind, &total, input[find_tap(&job.window, placed, (int3)(x, y, z))]);
            }
        }
    }

    float pooled = total.sum;
    if (job.kind == OCL_POOL_MAX) {
        pooled = any(end <= first) ? -FLT_MAX : pooled;
    } else if (job.kind == OCL_POOL_L2) {
        pooled = sqrt(pooled);
    } else if (job.kind != OCL_POOL_L1) {
        const int3 padded =
            taps_before(OF_AXES(&job.window, padded_end), placed.corner, steps, taps);
        const float3 counted =
            convert_float3(max(job.kind == OCL_POOL_AVERAGE ? end - first : padded, (int3)1));
        pooled /= counted.x * counted.y * counted.z;
    }
    output[output_at + placed.output_start + element.y * job.window.output_channel_stride] = pooled;
}
