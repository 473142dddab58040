/*
 * A convolution as a `problem` of tiles.cl. A row is all that one window reads, tap after tap. It
 * is gathered as it is read, and never laid out in memory.
 */

typedef ocl_conv problem;

int2 find_matrix(const problem *job, global const int *table, int group)
{
    return group *
           (int2)(job->in_channels * job->window.input_channel_stride, job->product.columns);
}

bool left_runs_along_depth(const problem *job)
{
    return true;
}

bool right_runs_along_depth(const problem *job)
{
    return false;
}

typedef placed_window left_row;

left_row find_row(const problem *job, int row)
{
    return place_window(&job->window, row);
}

float read_left(const problem *job, global const float *input, left_row row, int k)
{
    const int channel = take(&k, job->in_channels);
    const int place = find_tap(&job->window, row, take_point(&k, OF_AXES(&job->window, taps)));
    return place != OCL_OUTSIDE ? input[place + channel * job->window.input_channel_stride] : 0.0f;
}

int find_weights(const problem *job, int3 tap, int channel)
{
    const int own_tap = job->first_tap + sum_of(tap * OF_AXES(&job->window, weight_stride));
    return (own_tap * job->in_channels + channel) * job->product.matrices * job->product.columns;
}

float read_right(const problem *job, global const float *weights, int k, int column)
{
    const int channel = take(&k, job->in_channels);
    return weights[find_weights(job, take_point(&k, OF_AXES(&job->window, taps)), channel) +
                   column];
}

int2 find_result(const problem *job, int group, int row, int column)
{
    const int channel = group * job->product.columns + column;
    return (int2)(find_row(job, row).output_start + channel * job->window.output_channel_stride,
                  channel);
}
