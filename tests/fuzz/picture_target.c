/* Fuzzes the readers of pictures and video. */
#include "loaders/data/failure.h"
#include "loaders/data/picture.h"
#include "tests/fuzz/target.h"

enum {
    MOST_FRAMES = 4
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    picture_file *file = NULL;
    bool has_frame = picture_open(fuzz_write_file("picture", bytes, size), &file);
    FUZZ_CHECK(has_frame || *failure_message());

    for (int64_t number = 0; has_frame && number < MOST_FRAMES; number++) {
        const picture_frame *frame = picture_current(file);
        FUZZ_CHECK(frame->number == number && frame->bitmap.pixels);
        FUZZ_CHECK(frame->bitmap.width > 0 && frame->bitmap.height > 0);
        has_frame = picture_advance(file, &has_frame) && has_frame;
    }

    picture_close(file);
    return 0;
}
