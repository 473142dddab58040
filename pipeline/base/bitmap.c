/* Allocates pixels, and holds pictures to the limit. */
#include "pipeline/base/bitmap.h"

#include "loaders/base/try.h"

#include <inttypes.h>
#include <stdlib.h>

rn_status rn_bitmap_check_size(int64_t width, int64_t height)
{
    if (width <= 0 || height <= 0) {
        return STATUS_REFUSE("the picture has no pixels");
    }
    if (width > BITMAP_MAX_PIXELS / height) {
        return STATUS_FAIL(RN_LIMIT,
                           "a picture of %" PRId64 " by %" PRId64 " is past the limit of %d pixels",
                           width, height, BITMAP_MAX_PIXELS);
    }
    return RN_OK;
}

rn_status rn_bitmap_create(int64_t width, int64_t height, rgb_bitmap *bitmap)
{
    STATUS_TRY(rn_bitmap_check_size(width, height));

    *bitmap = (rgb_bitmap){width, height, calloc((size_t)(width * height), BITMAP_CHANNELS)};
    return bitmap->pixels ? RN_OK : STATUS_FAIL_MEMORY();
}

void rn_bitmap_replace(rgb_bitmap *bitmap, rgb_bitmap successor)
{
    free(bitmap->pixels);
    *bitmap = successor;
}
