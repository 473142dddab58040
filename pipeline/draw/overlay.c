/* Tints a mask's regions, and finds room in them for their labels. */
#include "pipeline/draw/overlay.h"

#include "loaders/base/try.h"

#include <stdlib.h>

#define TINT_OPACITY 0.45

/* Past the picture's edge, the pixel at the edge goes on. */
static int32_t class_at(const rn_mask *mask, int64_t column, int64_t row)
{
    column = column < 0 ? 0 : column;
    row = row < 0 ? 0 : row;
    column = column < mask->width ? column : mask->width - 1;
    row = row < mask->height ? row : mask->height - 1;
    return mask->classes[row * mask->width + column];
}

/* How many of the eight pixels around, at this distance, are of another class. */
static int count_strangers(const rn_mask *mask, int64_t column, int64_t row, int64_t distance)
{
    int32_t own = class_at(mask, column, row);
    int count = 0;
    for (int64_t down = -distance; down <= distance; down += distance) {
        for (int64_t across = -distance; across <= distance; across += distance) {
            count += class_at(mask, column + across, row + down) != own;
        }
    }
    return count;
}

void rn_overlay_paint(const rgb_bitmap *canvas, const rn_mask *mask, int64_t line)
{
    for (int64_t row = 0; row < mask->height; row++) {
        for (int64_t column = 0; column < mask->width; column++) {
            int32_t index = class_at(mask, column, row);
            if (index == RN_NO_CLASS || index == mask->background) {
                continue;
            }

            /* Along a straight edge, three of the eight are strangers. */
            double edge = count_strangers(mask, column, row, line) / 3.0;
            rn_paint_pixel(rn_bitmap_at(canvas, column, row), rn_paint_class_colour((size_t)index),
                           TINT_OPACITY + (1 - TINT_OPACITY) * edge);
        }
    }
}

/* Each of `sides` is that of the largest square of one class that ends at a pixel of the row. */
static void grow_squares(const rn_mask *mask, int64_t row, int64_t *sides, rectangle *squares)
{
    int64_t diagonal = 0;
    for (int64_t column = 0; column < mask->width; column++) {
        int32_t index = class_at(mask, column, row);
        int64_t above = sides[column];
        int64_t side = 0;
        if (column > 0 && class_at(mask, column - 1, row) == index &&
            class_at(mask, column, row - 1) == index &&
            class_at(mask, column - 1, row - 1) == index) {
            side = above < diagonal ? above : diagonal;
            side = sides[column - 1] < side ? sides[column - 1] : side;
        }
        sides[column] = ++side;
        diagonal = above;

        if (index != RN_NO_CLASS && (double)side > squares[index].right - squares[index].left) {
            squares[index] = (rectangle){(double)(column + 1 - side), (double)(row + 1 - side),
                                         (double)(column + 1), (double)(row + 1)};
        }
    }
}

rn_status rn_overlay_find_room(const rn_mask *mask, rectangle **squares)
{
    size_t last = 0;
    for (size_t i = 0; i < mask->share_count; i++) {
        last = mask->shares[i].index > last ? mask->shares[i].index : last;
    }

    int64_t *sides = calloc((size_t)mask->width, sizeof *sides);
    *squares = sides ? calloc(last + 1, sizeof **squares) : NULL;
    for (int64_t row = 0; *squares && row < mask->height; row++) {
        grow_squares(mask, row, sides, *squares);
    }

    free(sides);
    return *squares ? RN_OK : STATUS_FAIL_MEMORY();
}
