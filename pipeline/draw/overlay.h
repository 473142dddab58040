/* A mask on its picture, which has the same size. */
#ifndef RN_DRAW_OVERLAY_H
#define RN_DRAW_OVERLAY_H

#include "pipeline/draw/shapes.h"
#include "runnel/vision.h"

/* Tints each class but the background, and outlines it with a line of so many pixels. */
void rn_overlay_paint(const rgb_bitmap *canvas, const rn_mask *mask, int64_t line);

/* Makes a list, for the caller to free, of the largest square inside each class, by its index. */
rn_status rn_overlay_find_room(const rn_mask *mask, rectangle **squares);

#endif
