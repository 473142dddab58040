/* Layer, RMS, group and instance normalization, each of whose sequences is a row. */

KERNEL normalize_rows(global const float *input, ulong input_at, global const float *scale,
                      ulong scale_at, global const float *bias, ulong bias_at,
                      global const int *table, ulong table_at, global float *output,
                      ulong output_at, global float *means, ulong means_at, global float *factors,
                      ulong factors_at, ocl_norm job)
{
    local float numbers[GROUP];
    const team own = join_team(job.sequences);
    const int size = job.sequences.team_size;
    const float length = job.sequences.length;
    input += input_at + own.start;
    output += output_at + own.start;

    long_sum total = {0.0f, 0.0f};
    for (int i = own.first; job.centres && i < own.end; i += size) {
        add_to(&total, input[i]);
    }
    const float rough_mean = share(numbers, own, size, total.sum, false) / length;

    /* Far from 0, the mean's rounding is not small beside the deviations. They show what it was. */
    long_sum deviations = {0.0f, 0.0f};
    long_sum squares = {0.0f, 0.0f};
    for (int i = own.first; i < own.end; i += size) {
        const float deviation = input[i] - rough_mean;
        add_to(&deviations, job.centres ? deviation : 0.0f);
        add_to(&squares, deviation * deviation);
    }
    const float offset = share(numbers, own, size, deviations.sum, false) / length;
    const float mean_square = share(numbers, own, size, squares.sum, false) / length;
    const float variance = isinf(mean_square) ? mean_square : fdim(mean_square, offset * offset);
    const float factor = 1.0f / sqrt(variance + job.epsilon);

    for (int i = own.first; i < own.end; i += size) {
        const int2 places = locate(table + table_at, job.walk.rank, own.start + i);
        const float scaled = (input[i] - rough_mean - offset) * factor * scale[scale_at + places.x];
        output[i] = job.has_bias ? scaled + bias[bias_at + places.y] : scaled;
    }

    if (own.exists && own.member == 0 && job.gives_mean) {
        means[means_at + own.sequence] = isfinite(rough_mean) ? rough_mean + offset : rough_mean;
    }
    if (own.exists && own.member == 0 && job.gives_factor) {
        factors[factors_at + own.sequence] = factor;
    }
}
