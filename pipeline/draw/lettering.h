/* Writing a line of printable ASCII on a picture. A `size` is the height of capitals, in pixels. */
#ifndef RN_DRAW_LETTERING_H
#define RN_DRAW_LETTERING_H

#include "pipeline/draw/shapes.h"

#include <stdbool.h>

/*
 * Spells UTF-8 with the letters that there are: accents are dropped, and a text that is too long
 * ends with dots. False if it has other letters, or none.
 */
bool rn_lettering_spell(const char *text, char *ascii, size_t capacity);

double rn_lettering_width(const char *ascii, double size);

/* Puts the text in the middle of an area, whose edges are whole pixels. */
rn_status rn_lettering_paint(const rgb_bitmap *canvas, rectangle area, const char *ascii,
                             double size, paint_colour ink);

#endif
