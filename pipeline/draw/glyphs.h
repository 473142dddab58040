/*
 * The letters of labels, as the paths of a round pen, so that they suit any size. A path is a list
 * of steps such as "L4,10", with x to the right and y up from the baseline:
 *
 *     M  moves the pen              H  draws a quarter of an ellipse that sets out horizontally
 *     L  draws a straight line      V  draws one that sets out vertically
 */
#ifndef RN_DRAW_GLYPHS_H
#define RN_DRAW_GLYPHS_H

enum {
    GLYPH_HEIGHT = 14, /* of capitals */
    GLYPH_DEPTH = 4,   /* of descenders */
};

/* For printable ASCII, from the space to the tilde. */
const char *rn_glyph_path(char character);

#endif
