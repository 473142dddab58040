/* Softmax and LogSoftmax. */

KERNEL softmax(global const float *input, ulong input_at, global float *output, ulong output_at,
               ocl_softmax job)
{
    local float numbers[GROUP];
    const team own = join_team(job.sequences);
    const int size = job.sequences.team_size;
    const int inner = job.sequences.inner;
    input += input_at + own.start;
    output += output_at + own.start;

    float peak = -INFINITY;
    for (int i = own.first; i < own.end; i += size) {
        peak = fmax(peak, input[i * inner]);
    }
    peak = share(numbers, own, size, peak, true);

    /* The peaks' weights of 1 are counted apart, or they would swallow a small logarithm. */
    float peaks = 0.0f;
    long_sum others = {0.0f, 0.0f};
    for (int i = own.first; i < own.end; i += size) {
        const float shifted = input[i * inner] - peak;
        peaks += shifted == 0.0f ? 1.0f : 0.0f;
        add_to(&others, shifted == 0.0f ? 0.0f : exp(shifted));
    }
    peaks = share(numbers, own, size, peaks, false);
    const float rest = share(numbers, own, size, others.sum, false) + (peaks - 1.0f);

    const float log_total = log1p(rest);
    for (int i = own.first; i < own.end; i += size) {
        const float shifted = input[i * inner] - peak;
        output[i * inner] = job.takes_log ? shifted - log_total : exp(shifted) / (1.0f + rest);
    }
}
