/* BatchNormalization with given statistics. */

KERNEL batch_norm(global const float *input, ulong input_at, global const float *scale,
                  ulong scale_at, global const float *bias, ulong bias_at, global const float *mean,
                  ulong mean_at, global const float *variance, ulong variance_at,
                  global float *output, ulong output_at, ocl_batch_norm job)
{
    const int place = get_global_id(0);
    if (place >= job.count) {
        return;
    }

    const int channel = place / job.inner % job.channels;
    const float factor =
        scale[scale_at + channel] / sqrt(variance[variance_at + channel] + job.epsilon);
    const float deviation = input[input_at + place] - mean[mean_at + channel];
    output[output_at + place] = fma(deviation, factor, bias[bias_at + channel]);
}
