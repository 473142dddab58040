/* Stands in for the readers that use FFmpeg, in a build without it. */
#include "loaders/data/codecs.h"
#include "loaders/data/failure.h"
#include "loaders/data/sound_decoder.h"
#include "loaders/data/video.h"

static bool refuse(const char *way_out)
{
    return FAIL("a file of this kind needs FFmpeg, and this runnel was built with "
                "RUNNEL_USE_FFMPEG=OFF; %s",
                way_out);
}

static bool refuse_picture(void)
{
    return refuse("convert it to PNG or JPEG");
}

bool sound_open_ffmpeg(byte_source *source, sound_decoder **decoder)
{
    (void)source;
    *decoder = NULL;
    return refuse("convert it to WAV, or give --pcm for raw samples");
}

bool codec_decode_webp(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    (void)contents, (void)picture, (void)orientation;
    return refuse_picture();
}

bool codec_decode_bmp(byte_buffer contents, rgb_bitmap *picture, int *orientation)
{
    (void)contents, (void)picture, (void)orientation;
    return refuse_picture();
}

bool video_open(byte_source *source, video_reader **reader)
{
    (void)source;
    *reader = NULL;
    return refuse_picture();
}

void video_close(video_reader *reader)
{
    (void)reader;
}

bool video_read(video_reader *reader, picture_frame *frame, bool *has_frame)
{
    (void)reader, (void)frame;
    *has_frame = false;
    return refuse_picture();
}
