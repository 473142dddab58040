/* Covers each pixel by how far its middle is from a shape's edge. */
#include "pipeline/draw/shapes.h"

#include <math.h>
#include <stdbool.h>

enum {
    DARKEST_GROUND_FOR_BLACK = 140,
    SHADE_PERCENT = 30,
};

static const paint_colour palette[] = {
    {{255, 82, 82}},   {{41, 121, 255}},  {{0, 214, 143}},   {{255, 196, 0}},  {{170, 90, 255}},
    {{0, 200, 230}},   {{255, 125, 30}},  {{240, 70, 170}},  {{150, 220, 40}}, {{90, 80, 230}},
    {{0, 150, 136}},   {{255, 160, 160}}, {{130, 190, 255}}, {{190, 130, 70}}, {{40, 160, 60}},
    {{215, 170, 255}}, {{240, 235, 90}},
};

paint_colour rn_paint_class_colour(size_t index)
{
    size_t count = sizeof palette / sizeof *palette;
    paint_colour colour = palette[index % count];

    /* Each round through the palette is plain, darker or lighter. */
    size_t round = index / count % 3;
    if (round > 0) {
        uint8_t level = round == 1 ? 0 : UINT8_MAX;
        rn_paint_pixel(colour.levels, (paint_colour){{level, level, level}}, SHADE_PERCENT / 100.0);
    }
    return colour;
}

paint_colour rn_paint_ink_for(paint_colour ground)
{
    double brightness =
        0.299 * ground.levels[0] + 0.587 * ground.levels[1] + 0.114 * ground.levels[2];
    return brightness >= DARKEST_GROUND_FOR_BLACK ? (paint_colour){{20, 20, 26}}
                                                  : (paint_colour){{255, 255, 255}};
}

static double clamp(double value, double low, double high)
{
    if (value < low) {
        return low;
    }
    return value > high ? high : value;
}

void rn_paint_pixel(uint8_t *pixel, paint_colour colour, double opacity)
{
    opacity = clamp(opacity, 0, 1);
    for (int channel = 0; channel < BITMAP_CHANNELS; channel++) {
        double level = pixel[channel] + opacity * (colour.levels[channel] - pixel[channel]);
        pixel[channel] = (uint8_t)lrint(level);
    }
}

/* How far inside a rounded rectangle a point is. */
static double depth_in(rectangle outer, double radius, double x, double y)
{
    double across = radius - fmin(x - outer.left, outer.right - x);
    double down = radius - fmin(y - outer.top, outer.bottom - y);
    return radius - (across > 0 && down > 0 ? hypot(across, down) : fmax(across, down));
}

void rn_paint_frame(const rgb_bitmap *canvas, rectangle outer, double radius, double thickness,
                    paint_colour colour)
{
    int64_t left = (int64_t)clamp(floor(outer.left), 0, (double)canvas->width);
    int64_t right = (int64_t)clamp(ceil(outer.right), 0, (double)canvas->width);
    int64_t top = (int64_t)clamp(floor(outer.top), 0, (double)canvas->height);
    int64_t bottom = (int64_t)clamp(ceil(outer.bottom), 0, (double)canvas->height);
    int64_t band = (int64_t)fmin(thickness + radius + 2, (double)canvas->width);

    for (int64_t row = top; row < bottom; row++) {
        bool is_hollow = row > top + band && row < bottom - band;
        for (int64_t column = left; column < right; column++) {
            if (is_hollow && column > left + band && column < right - band) {
                column = right - band;
            }

            double depth = depth_in(outer, radius, (double)column + 0.5, (double)row + 0.5);
            rn_paint_pixel(rn_bitmap_at(canvas, column, row), colour,
                           fmin(depth, thickness - depth) + 0.5);
        }
    }
}
