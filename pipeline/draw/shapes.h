/* Painting shapes with smooth edges. Whatever lies outside the picture is left out. */
#ifndef RN_DRAW_SHAPES_H
#define RN_DRAW_SHAPES_H

#include "pipeline/base/bitmap.h"

#include <stddef.h>

typedef struct {
    uint8_t levels[BITMAP_CHANNELS];
} paint_colour;

/* In pixels, whose middles are at the halves. */
typedef struct {
    double left;
    double top;
    double right;
    double bottom;
} rectangle;

/* A class has the same colour in every picture, and one unlike those of nearby numbers. */
paint_colour rn_paint_class_colour(size_t index);

/* Nearly black or white, whichever is easier to read on this. */
paint_colour rn_paint_ink_for(paint_colour ground);

/* The opacity is clamped to the range from 0 to 1. */
void rn_paint_pixel(uint8_t *pixel, paint_colour colour, double opacity);

/* The part of a rectangle that lies within `thickness` of its edge, with its corners rounded. */
void rn_paint_frame(const rgb_bitmap *canvas, rectangle outer, double radius, double thickness,
                    paint_colour colour);

#endif
