/* Decodes raw samples, WAV, FLAC and libsndfile's other formats, and checks that they are whole. */
#include "loaders/data/failure.h"
#include "loaders/data/mpeg_audio.h"
#include "loaders/data/ogg_link.h"
#include "loaders/data/sndfile_view.h"
#include "loaders/data/sound_decoder.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SAMPLES = 8192, /* several frames even at libsndfile's limit of 1,024 channels */
    CHUNK_NAME_BYTES = 4,
    CHUNK_HEADER_BYTES = 8,
    LONGEST_FLAC_TRAILER = 4096,
};

typedef struct {
    sound_decoder base;
    sndfile_view view;
    SNDFILE *file;
    SF_INFO info;
    int64_t stated; /* frames, or negative */
    int64_t decoded;
    float samples[BLOCK_SAMPLES];
} sndfile_decoder;

/* 0 for an encoding that works in blocks. */
static int bytes_per_sample(int format)
{
    switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_ALAW:
        return 1;
    case SF_FORMAT_PCM_16:
        return 2;
    case SF_FORMAT_PCM_24:
        return 3;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_FLOAT:
        return 4;
    case SF_FORMAT_DOUBLE:
        return 8;
    default:
        return 0;
    }
}

static bool is_flac(int format)
{
    return (format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC;
}

/* Whether plain samples lie in a chunk, which only other chunks may follow. */
static bool has_chunk_of_samples(int format)
{
    int container = format & SF_FORMAT_TYPEMASK;
    return bytes_per_sample(format) > 0 &&
           (container == SF_FORMAT_WAV || container == SF_FORMAT_WAVEX ||
            container == SF_FORMAT_RF64 || container == SF_FORMAT_AIFF);
}

static bool begins_with(const unsigned char *bytes, const char *signature)
{
    return memcmp(bytes, signature, strlen(signature)) == 0;
}

/* Whether these bytes begin a tag, or a chunk of under 16 MiB in either byte order. */
static bool is_metadata(const unsigned char bytes[CHUNK_HEADER_BYTES])
{
    if (begins_with(bytes, "ID3") || begins_with(bytes, "TAG") || begins_with(bytes, "APETAGEX")) {
        return true;
    }

    for (int i = 0; i < CHUNK_NAME_BYTES; i++) {
        TRY(isalnum(bytes[i]) || bytes[i] == ' ' || bytes[i] == '_' || bytes[i] == '(' ||
            bytes[i] == ')');
    }
    bool is_another_file =
        begins_with(bytes, "RIFF") || begins_with(bytes, "RIFX") || begins_with(bytes, "FORM");
    return !is_another_file && (bytes[CHUNK_NAME_BYTES] == 0 || bytes[CHUNK_HEADER_BYTES - 1] == 0);
}

/* Whether there is more than padding and metadata from `offset` on. */
static bool has_more_sound(byte_source *source, int64_t offset)
{
    unsigned char bytes[BUFSIZ + CHUNK_HEADER_BYTES];
    size_t count = 0;
    size_t zeros = 0;

    while (zeros == count) {
        count = byte_source_read_some(source, offset, bytes, BUFSIZ);
        TRY(count > 0);
        offset += (int64_t)count;
        for (zeros = 0; zeros < count && bytes[zeros] == 0;) {
            zeros++;
        }
    }

    count += byte_source_read(source, offset, bytes + count, CHUNK_HEADER_BYTES);
    return count - zeros > CHUNK_HEADER_BYTES && !is_metadata(bytes + zeros) &&
           !is_metadata(bytes + zeros + 1);
}

static bool fail_cut_short(const sndfile_decoder *decoder, int64_t present)
{
    return FAIL("the sound is cut short: its header promises %" PRId64
                " samples, and there are %" PRId64,
                decoder->stated, present);
}

static bool goes_on(const sndfile_decoder *decoder)
{
    const sndfile_view *view = &decoder->view;
    if (!is_flac(decoder->info.format)) {
        return has_chunk_of_samples(decoder->info.format) &&
               has_more_sound(view->source, view->position);
    }

    /* The FLAC decoder reads ahead, perhaps into the middle of a tag. */
    char rest[LONGEST_FLAC_TRAILER];
    return byte_source_read(view->source, view->position, rest, sizeof rest) == sizeof rest;
}

static bool check_end(const sndfile_decoder *decoder)
{
    TRY(decoder->decoded >= decoder->stated || fail_cut_short(decoder, decoder->decoded));
    return decoder->stated < 0 || !goes_on(decoder) ||
           FAIL("the file goes on after the %" PRId64 " samples that its header states: it was "
                "not finished, or several files were joined",
                decoder->stated);
}

static bool decode(sound_decoder *base, size_t wanted, sound_block *block)
{
    sndfile_decoder *decoder = (sndfile_decoder *)base;
    int64_t frames = BLOCK_SAMPLES / base->form.channels;
    frames = (int64_t)wanted < frames ? (int64_t)wanted : frames;

    /* libsndfile would read past the last sample, into what check_end is to look at. */
    int64_t left = decoder->info.frames - decoder->decoded;
    frames = sf_readf_float(decoder->file, decoder->samples, left < frames ? left : frames);
    TRY(sf_error(decoder->file) == SF_ERR_NO_ERROR ||
        FAIL("the sound is damaged or cut short: %s", sf_strerror(decoder->file)));

    /* On a pipe, the decoders of blocks make up whatever is missing. */
    bool is_made_up = decoder->view.source->is_pipe && decoder->view.has_run_out &&
                      bytes_per_sample(decoder->info.format) == 0;
    TRY(!is_made_up || fail_cut_short(decoder, decoder->decoded));

    decoder->decoded += frames;
    *block = (sound_block){decoder->samples, (size_t)frames, base->form};
    return frames > 0 || check_end(decoder);
}

static void close_decoder(sound_decoder *base)
{
    sndfile_decoder *decoder = (sndfile_decoder *)base;
    if (decoder->file) {
        sf_close(decoder->file);
    }
    free(decoder);
}

/* Reads all from `start` on as samples. `format` has their encoding and their byte order. */
static bool open_raw(sndfile_decoder *decoder, int64_t start, int format, sound_form form)
{
    decoder->info = (SF_INFO){
        .format = SF_FORMAT_RAW | format, .samplerate = form.rate, .channels = form.channels};
    decoder->stated = LENGTH_UNSTATED;
    decoder->file = sndfile_view_open(&decoder->view, decoder->view.source, start, &decoder->info);
    return decoder->file || FAIL("%s", sf_strerror(NULL));
}

static bool open_pcm(sndfile_decoder *decoder, pcm_format pcm)
{
    static const int encodings[] = {
        [PCM_U8] = SF_FORMAT_PCM_U8,  [PCM_S16] = SF_FORMAT_PCM_16, [PCM_S24] = SF_FORMAT_PCM_24,
        [PCM_S32] = SF_FORMAT_PCM_32, [PCM_F32] = SF_FORMAT_FLOAT,
    };
    return open_raw(decoder, 0, SF_ENDIAN_LITTLE | encodings[pcm.encoding],
                    (sound_form){pcm.rate, pcm.channels});
}

/* The samples go on to the end, unless metadata stands where the header says that they stop. */
static bool pass_placeholder(sndfile_decoder *decoder)
{
    SF_INFO info = decoder->info;
    int64_t start = decoder->view.position;
    int64_t end = start + info.frames * info.channels * bytes_per_sample(info.format);

    unsigned char next[CHUNK_HEADER_BYTES];
    if (byte_source_read(decoder->view.source, end, next, sizeof next) == sizeof next &&
        is_metadata(next)) {
        return true;
    }

    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "swapped must mean big-endian");
    bool is_swapped = sf_command(decoder->file, SFC_RAW_DATA_NEEDS_ENDSWAP, NULL, 0);
    int format =
        (info.format & SF_FORMAT_SUBMASK) | (is_swapped ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);

    sf_close(decoder->file);
    return open_raw(decoder, start, format, (sound_form){info.samplerate, info.channels});
}

/* Sound Designer II keeps its header in a second file, and .vox, .gsm and some .au have none. */
static bool open_by_name(sndfile_decoder *decoder)
{
    const byte_source *source = decoder->view.source;
    TRY(!source->is_pipe && strcmp(source->path, FILE_STANDARD_STREAM) != 0 &&
        !file_has_extension(source->path, ".mp3"));

    decoder->stated = LENGTH_UNSTATED;
    decoder->file = sf_open(source->path, SFM_READ, &decoder->info);
    return decoder->file != NULL;
}

/* Whether libsndfile would find the true end of the sound that it has opened. */
static bool can_find_end(const sndfile_decoder *decoder)
{
    int format = decoder->info.format;
    if ((format & SF_FORMAT_SUBMASK) == SF_FORMAT_MPEG_LAYER_III) {
        /* Of bare MPEG it is given only the free format, whose bit rate is constant. */
        return (format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
    }
    if (decoder->stated >= 0 || is_flac(format)) {
        /* Without a length, it does not notice a FLAC pipe that ends within a frame. */
        return decoder->stated >= 0;
    }
    return bytes_per_sample(format) > 0 ||
           (!decoder->view.source->is_pipe && decoder->info.frames > 0);
}

/* After libsndfile has refused a file: fails unless FFmpeg could be trusted with it. */
static bool check_refusal(byte_source *source)
{
    /* The codes past the public ones are those of damage to a header. */
    int code = sf_error(NULL);
    TRY(code <= SF_ERR_UNSUPPORTED_ENCODING ||
        FAIL("the header is damaged, or of an unknown kind: %s", sf_strerror(NULL)));

    return code != SF_ERR_MALFORMED_FILE || sndfile_stated_length(source, &(SF_INFO){0}) < 0 ||
           FAIL("the sound is cut short: its header promises more samples than there are");
}

/* Leaves `is_taken` false for what FFmpeg is to try. */
static bool open_with_header(sndfile_decoder *decoder, bool *is_taken)
{
    byte_source *source = decoder->view.source;
    if (ogg_is_in(source) || mpeg_may_be_in(source)) {
        return true;
    }

    decoder->file = sndfile_view_open(&decoder->view, source, 0, &decoder->info);
    if (!decoder->file) {
        TRY(source->is_pipe || check_refusal(source));
        *is_taken = open_by_name(decoder);
        return true;
    }

    decoder->stated = sndfile_stated_length(source, &decoder->info);
    *is_taken = can_find_end(decoder);
    return decoder->stated != LENGTH_PLACEHOLDER || bytes_per_sample(decoder->info.format) == 0 ||
           pass_placeholder(decoder);
}

bool sound_open_sndfile(byte_source *source, pcm_format pcm, sound_decoder **opened)
{
    sndfile_decoder *decoder = calloc(1, sizeof *decoder);
    TRY(decoder || FAIL_MEMORY());
    decoder->base = (sound_decoder){.decode = decode, .close = close_decoder};
    decoder->view.source = source;

    bool is_taken = pcm.encoding != PCM_NONE;
    bool ok = is_taken ? open_pcm(decoder, pcm) : open_with_header(decoder, &is_taken);
    if (!ok || !is_taken) {
        close_decoder(&decoder->base);
        return ok;
    }

    const SF_INFO *info = &decoder->info;
    decoder->base.form = (sound_form){info->samplerate, info->channels};
    decoder->base.seconds = source->is_pipe ? -1 : (double)info->frames / info->samplerate;
    decoder->view.takes_any_count = is_flac(info->format);
    decoder->view.has_run_out = false;
    *opened = &decoder->base;
    return true;
}
