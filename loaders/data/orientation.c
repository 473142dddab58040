/* Finds the orientation among EXIF's tags, and turns a picture by it. */
#include "loaders/data/orientation.h"

#include "loaders/data/failure.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIRECTORY_POINTER = 4,
    ENTRY_SIZE = 12,
    ENTRY_TYPE = 2,
    ENTRY_VALUE = 8,
    TYPE_LONG = 4,
    ORIENTATION_TAG = 0x0112,
    LAST_ORIENTATION = 8,
};

/* How the stored picture's columns and rows lie in the upright one. */
static const struct {
    bool mirrors_columns;
    bool mirrors_rows;
    bool transposes;
} turns[LAST_ORIENTATION + 1] = {
    [2] = {true, false, false}, [3] = {true, true, false}, [4] = {false, true, false},
    [5] = {false, false, true}, [6] = {false, true, true}, [7] = {true, true, true},
    [8] = {true, false, true},
};

/* 0 past the end. The header begins with "MM" for big-endian numbers, and otherwise with "II". */
static size_t number_at(const uint8_t *exif, size_t size, size_t offset, size_t bytes)
{
    size_t number = 0;
    for (size_t i = 0; i < bytes && offset + bytes <= size; i++) {
        number = number << 8 | exif[offset + (exif[0] == 'M' ? i : bytes - 1 - i)];
    }
    return number;
}

int orientation_from_exif(const uint8_t *exif, size_t size)
{
    size_t directory = number_at(exif, size, DIRECTORY_POINTER, sizeof(uint32_t));
    size_t count = number_at(exif, size, directory, sizeof(uint16_t));

    for (size_t i = 0; i < count; i++) {
        size_t entry = directory + sizeof(uint16_t) + i * ENTRY_SIZE;
        bool is_long = number_at(exif, size, entry + ENTRY_TYPE, sizeof(uint16_t)) == TYPE_LONG;
        size_t value = number_at(exif, size, entry + ENTRY_VALUE,
                                 is_long ? sizeof(uint32_t) : sizeof(uint16_t));

        if (number_at(exif, size, entry, sizeof(uint16_t)) == ORIENTATION_TAG &&
            value >= ORIENTATION_UPRIGHT && value <= LAST_ORIENTATION) {
            return (int)value;
        }
    }
    return ORIENTATION_UPRIGHT;
}

int orientation_from_matrix(const int32_t *matrix)
{
    const int32_t *of_x = matrix;
    const int32_t *of_y = matrix + 3;
    bool transposes = llabs(of_x[1]) > llabs(of_x[0]);

    int orientation = ORIENTATION_UPRIGHT;
    while (turns[orientation].transposes != transposes ||
           turns[orientation].mirrors_columns != (of_x[transposes] < 0) ||
           turns[orientation].mirrors_rows != (of_y[!transposes] < 0)) {
        orientation++;
    }
    return orientation;
}

bool orientation_undo(int orientation, rgb_bitmap *picture)
{
    if (orientation == ORIENTATION_UPRIGHT) {
        return true;
    }

    int64_t width = picture->width;
    int64_t height = picture->height;
    bool transposes = turns[orientation].transposes;
    rgb_bitmap upright;
    TRY(succeeded(
        rn_bitmap_create(transposes ? height : width, transposes ? width : height, &upright)));

    for (int64_t row = 0; row < height; row++) {
        for (int64_t column = 0; column < width; column++) {
            int64_t across = turns[orientation].mirrors_columns ? width - 1 - column : column;
            int64_t down = turns[orientation].mirrors_rows ? height - 1 - row : row;
            memcpy(rn_bitmap_at(&upright, transposes ? down : across, transposes ? across : down),
                   rn_bitmap_at(picture, column, row), BITMAP_CHANNELS);
        }
    }

    rn_bitmap_replace(picture, upright);
    return true;
}
