/* Steps from box to box, each of which begins with its size and its type. */
#include "loaders/data/mp4_boxes.h"

#include "loaders/data/failure.h"

#include <endian.h>
#include <string.h>

enum {
    SIZE_TO_THE_END = 0,
    SIZE_IS_LARGE = 1,
    SHORTEST_BOX = 8,
    LONGEST_TRAILER = 128, /* an ID3v1 tag */
};

typedef struct {
    uint32_t size;
    char type[4];
    uint64_t large_size;
} box_header;

bool mp4_check_boxes(byte_source *source)
{
    bool has_movie = false;
    bool has_fragments = false;

    for (int64_t offset = 0; offset < source->size;) {
        box_header box = {0};
        byte_source_read(source, offset, &box, sizeof box);

        uint64_t left = (uint64_t)(source->size - offset);
        uint64_t size = be32toh(box.size);
        size = size == SIZE_IS_LARGE ? be64toh(box.large_size) : size;
        size = size == SIZE_TO_THE_END && memcmp(box.type, "mdat", 4) == 0 ? left : size;
        if (size < SHORTEST_BOX || size > left) {
            return !has_fragments || left <= LONGEST_TRAILER ||
                   FAIL("the file is damaged or cut short: a fragment is not whole");
        }

        bool is_movie = memcmp(box.type, "moov", 4) == 0;
        TRY(!is_movie || !has_movie || FAIL("several MP4 files were joined, which cannot be read"));
        has_movie |= is_movie;
        has_fragments |= memcmp(box.type, "moof", 4) == 0;
        offset += (int64_t)size;
    }
    return true;
}
