/* Opens a decoder, and makes it the source of the pipeline's reader. */
#include "loaders/data/sound.h"

#include "loaders/data/failure.h"
#include "loaders/data/sound_decoder.h"

#include <stdlib.h>
#include <string.h>

struct sound_file {
    byte_source source;
    sound_decoder *decoder;
    bool is_raw;
    rn_sound_reader *reader;
};

static bool check_source(const byte_source *source)
{
    return source->error == 0 || FAIL("%s", strerror(source->error));
}

/* Ctrl-C cuts a pipe anywhere, which is an end and no damage. */
static rn_status decode_block(void *context, size_t wanted, rn_sound *sound)
{
    sound_file *file = context;

    sound_block block = {0};
    bool ok = file->decoder->decode(file->decoder, wanted, &block);
    ok = check_source(&file->source) && ok;

    *sound = (rn_sound){block.samples, ok ? block.frames : 0, RN_F32, block.form.rate,
                        block.form.channels};
    if (ok || byte_source_was_interrupted(&file->source)) {
        return RN_OK;
    }
    return rn_fail(RN_IO_ERROR, "%s", failure_message());
}

static bool open_decoder(sound_file *file, pcm_format pcm)
{
    byte_source *source = &file->source;
    bool ok = sound_open_sndfile(source, pcm, &file->decoder) &&
              (file->decoder || sound_open_ffmpeg(source, &file->decoder));
    byte_source_stop_keeping(source);
    TRY(check_source(source) && ok);

    return file->decoder || FAIL("this is not a known sound format, %s",
                                 strcmp(source->path, FILE_STANDARD_STREAM) == 0
                                     ? "and raw samples need --pcm"
                                     : "nor a PNG or JPEG, nor named .npy, .npz, .pb or .json");
}

static bool open_reader(sound_file *file, const rn_audio_section *section)
{
    rn_sound_source source = {
        .read = decode_block,
        .context = file,
        .sample_rate = file->decoder->form.rate,
        .channels = file->decoder->form.channels,
        .seconds = file->decoder->seconds,
    };
    return succeeded(rn_sound_reader_create(&source, section, &file->reader));
}

bool sound_open(const char *path, pcm_format pcm, const rn_audio_section *section,
                sound_file **file)
{
    *file = calloc(1, sizeof **file);
    TRY(*file || FAIL_MEMORY());
    (*file)->is_raw = pcm.encoding != PCM_NONE;

    if (byte_source_open(path, &(*file)->source) && open_decoder(*file, pcm) &&
        open_reader(*file, section)) {
        return true;
    }

    sound_close(*file);
    *file = NULL;
    return FAIL_WITHIN("%s", path);
}

void sound_close(sound_file *file)
{
    if (!file) {
        return;
    }

    rn_sound_reader_free(file->reader);
    if (file->decoder) {
        file->decoder->close(file->decoder);
    }
    byte_source_close(&file->source);
    free(file);
}

rn_sound_reader *sound_reader(const sound_file *file)
{
    return file->reader;
}

const char *sound_doubt(const sound_file *file)
{
    return byte_source_was_interrupted(&file->source) ? NULL : file->decoder->doubt;
}

bool sound_is_raw(const sound_file *file)
{
    return file->is_raw;
}
