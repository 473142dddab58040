/* 8-bit RGB pixels in memory of their own. */
#ifndef RN_BASE_BITMAP_H
#define RN_BASE_BITMAP_H

#include "runnel/status.h"

#include <stdint.h>

enum {
    BITMAP_CHANNELS = 3,
    BITMAP_MAX_PIXELS = 1 << 27,
};

/* Rows from the top, without gaps. The holder frees `pixels`, also after a failure. */
typedef struct {
    int64_t width;
    int64_t height;
    uint8_t *pixels;
} rgb_bitmap;

/* Fails for a picture that has no pixels, or is past the limit. */
rn_status rn_bitmap_check_size(int64_t width, int64_t height);

/* Makes a black picture. */
rn_status rn_bitmap_create(int64_t width, int64_t height, rgb_bitmap *bitmap);

/* Frees a bitmap's pixels, and gives it those of `successor`. */
void rn_bitmap_replace(rgb_bitmap *bitmap, rgb_bitmap successor);

static inline uint8_t *rn_bitmap_at(const rgb_bitmap *bitmap, int64_t column, int64_t row)
{
    return bitmap->pixels + (row * bitmap->width + column) * BITMAP_CHANNELS;
}

#endif
