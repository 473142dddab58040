/* Where the windows of convolutions and pools lie. Vectors have an entry for each spatial axis. */

#define OF_AXES(window, field) \
    (int3)((window)->axes[0].field, (window)->axes[1].field, (window)->axes[2].field)

int sum_of(int3 terms)
{
    return terms.x + terms.y + terms.z;
}

/* Takes the three fastest coordinates off a place. */
int3 take_point(int *place, int3 sizes)
{
    const int z = take(place, sizes.z);
    const int y = take(place, sizes.y);
    return (int3)(take(place, sizes.x), y, z);
}

typedef struct {
    int input_start; /* of the image */
    int3 corner;     /* in the input, of the first tap */
    int output_start;
} placed_window;

/* `position` counts through all images. */
placed_window place_window(const ocl_window *window, int position)
{
    const int3 point = take_point(&position, OF_AXES(window, positions));

    placed_window placed;
    placed.input_start = position * window->input_image_stride;
    placed.corner = OF_AXES(window, origin) + point * OF_AXES(window, step);
    placed.output_start = window->output_start + position * window->output_image_stride +
                          sum_of(point * OF_AXES(window, output_stride));
    return placed;
}

/* Where a tap reads the first channel, or OCL_OUTSIDE in the padding. */
int find_tap(const ocl_window *window, placed_window placed, int3 tap)
{
    const int3 point = placed.corner + tap * OF_AXES(window, tap_step);
    if (any(point < 0) || any(point >= OF_AXES(window, input_size))) {
        return OCL_OUTSIDE;
    }
    return placed.input_start + sum_of(point * OF_AXES(window, input_stride));
}

/* The position and the channel of a work item, such that neighbours write neighbouring elements. */
int2 find_element(const ocl_window *window, int channels, int place)
{
    if (window->is_channels_last) {
        return (int2)(place / channels, place % channels);
    }

    const int3 positions = OF_AXES(window, positions);
    const int area = positions.x * positions.y * positions.z;
    const int position = take(&place, area);
    const int channel = take(&place, channels);
    return (int2)(place * area + position, channel);
}
