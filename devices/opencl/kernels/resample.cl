/* One axis of a linear or cubic Resize. `spans` has each output's first input, and their number. */

KERNEL resample(global const float *input, ulong input_at, global const int *spans, ulong spans_at,
                global const float *weights, ulong weights_at, global float *output,
                ulong output_at, ocl_resample job)
{
    int place = get_global_id(0);
    if (place >= job.count) {
        return;
    }

    const int inner = take(&place, job.inner);
    const int index = take(&place, job.output_size);
    const int2 span = vload2(index, spans + spans_at);
    input += input_at + (place * job.input_size + span.x) * job.inner + inner;
    weights += weights_at + index * job.taps;

    float sum = 0.0f;
    for (int tap = 0; tap < span.y; tap++) {
        sum = fma(weights[tap], input[tap * job.inner], sum);
    }
    output[output_at + get_global_id(0)] = sum;
}
