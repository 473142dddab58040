/* Turns a file that the user named into a tensor for one input. */
#include "cli/inputs/source.h"

#include "cli/base/names.h"
#include "cli/base/text.h"
#include "loaders/data/npy.h"
#include "loaders/data/npz.h"
#include "pipeline/base/element.h"
#include "runnel/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    SOURCE_INLINE,
    SOURCE_JSON,
    SOURCE_NPY,
    SOURCE_NPZ,
    SOURCE_PB,
    SOURCE_PICTURE,
    SOURCE_SOUND,
} source_kind;

static bool source_exists(const char *path)
{
    return strcmp(path, FILE_STANDARD_STREAM) == 0 || file_exists(path);
}

input_source source_split(const rn_model *model, const char *word)
{
    input_source best = {.value = word};
    bool best_exists = file_exists(word);

    /* A reading whose file exists beats one whose file does not. Then the longer name wins. */
    for (size_t i = 0; i < names_feedable_count(model); i++) {
        const rn_port *input = names_feedable(model, i);
        size_t length = strlen(rn_port_name(input));
        if (strncmp(word, rn_port_name(input), length) != 0 || word[length] != '=') {
            continue;
        }

        const char *value = word + length + 1;
        bool exists = source_exists(value);
        if (exists == best_exists ? value > best.value : exists) {
            best = (input_source){.input = input, .index = i, .value = value};
            best_exists = exists;
        }
    }
    return best;
}

/* Takes the array of the requested name, or else the only one. */
static bool read_from_archive(const source_settings *settings, const char *path,
                              const value_request *request, rn_tensor **tensor)
{
    npz_arrays arrays;
    TRY(npz_read(path, settings->memory_limit, &arrays));

    size_t chosen = 0;
    while (arrays.count > 1 && chosen < arrays.count &&
           strcmp(arrays.names[chosen], request->name) != 0) {
        chosen++;
    }

    bool ok = chosen < arrays.count || FAIL("none of its arrays is called \"%s\"", request->name);
    for (size_t i = 0; ok && request->check_other && i < arrays.count; i++) {
        ok = i == chosen || request->check_other(request->context, arrays.names[i]);
    }
    if (ok) {
        *tensor = arrays.tensors[chosen];
        arrays.tensors[chosen] = NULL;
    }

    npz_arrays_free(&arrays);
    return ok || FAIL_WITHIN("%s", path);
}

static source_kind kind_of(const source_settings *settings, const char *path, const char *name)
{
    static const char *const extensions[] = {
        [SOURCE_JSON] = ".json", [SOURCE_NPY] = ".npy", [SOURCE_NPZ] = ".npz", [SOURCE_PB] = ".pb"};

    for (source_kind kind = SOURCE_JSON; kind <= SOURCE_PB; kind++) {
        if (file_has_extension(path, extensions[kind])) {
            return kind;
        }
    }
    if (!source_exists(path) && json_array_is_inline(path)) {
        return SOURCE_INLINE;
    }
    return rn_card_input(settings->card, name)->image || picture_is_in(path) ? SOURCE_PICTURE
                                                                             : SOURCE_SOUND;
}

bool source_is_sound(const source_settings *settings, const char *path, const char *name)
{
    return kind_of(settings, path, name) == SOURCE_SOUND;
}

bool source_is_picture(const source_settings *settings, const char *path, const char *name)
{
    return kind_of(settings, path, name) == SOURCE_PICTURE;
}

rn_audio_section source_audio_section(const source_settings *settings, const char *name)
{
    const rn_audio_section *in_card = rn_card_input(settings->card, name)->audio;
    rn_audio_section audio = in_card ? *in_card : (rn_audio_section){.channels = 1};
    audio.sample_rate = settings->sample_rate > 0 ? settings->sample_rate : audio.sample_rate;
    return audio;
}

bool source_open_sound(const source_settings *settings, const char *path, const char *name,
                       sound_file **file)
{
    rn_audio_section audio = source_audio_section(settings, name);
    pcm_format pcm = settings->pcm;
    if (pcm.rate == 0) {
        pcm.rate = audio.sample_rate > 0 ? audio.sample_rate : USUAL_SAMPLE_RATE;
    }

    TRY(source_exists(path) || FAIL("%s: %s", path, strerror(errno)));
    TRY(sound_open(path, pcm, &audio, file));

    /* A model does not say what rate it was made for, and at another it is quietly wrong. */
    int rate = rn_sound_reader_format(sound_reader(*file))->sample_rate;
    if (settings->sound_rate) {
        *settings->sound_rate = rate;
    }
    if (audio.sample_rate == 0 && rate != USUAL_SAMPLE_RATE) {
        PRINT_NOTE("%s is at %d Hz; give --sample-rate if the model needs another rate", path,
                   rate);
    }
    return true;
}

/* The arrays, in their order, are the items of a sequence or the keys and the values of a map. */
static bool read_container(const source_settings *settings, const char *path, const rn_port *input,
                           rn_tensor **tensor)
{
    npz_arrays arrays;
    TRY(npz_read(path, settings->memory_limit, &arrays));

    rn_dtype dtype = rn_port_dtype(input);
    bool ok = true;
    for (size_t i = 0; ok && i < arrays.count; i++) {
        const rn_port *item = rn_port_item(input, dtype == RN_DTYPE_MAP ? i : 0);
        ok = !item || source_fit(path, item, &arrays.tensors[i]);
    }

    const rn_tensor *const *items = (const rn_tensor *const *)arrays.tensors;
    ok = ok && (succeeded(rn_tensor_create_container(dtype, items, arrays.count, tensor)) ||
                FAIL_WITHIN("%s", path));
    npz_arrays_free(&arrays);
    return ok;
}

/* The port that a file's contents are for: the input, or what it holds if it is an optional. */
static const rn_port *port_to_fill(const rn_port *input)
{
    return input && rn_port_dtype(input) == RN_DTYPE_OPTIONAL ? rn_port_item(input, 0) : input;
}

static bool read_sound(const source_settings *settings, const char *path, const rn_port *input,
                       rn_tensor **tensor)
{
    sound_file *file = NULL;
    TRY(source_open_sound(settings, path, rn_port_name(input), &file));

    bool ok = succeeded(rn_sound_reader_read_all(sound_reader(file), input, tensor));
    if (ok && sound_doubt(file)) {
        PRINT_NOTE("%s: %s", path, sound_doubt(file));
    }
    sound_close(file);
    return ok || FAIL_WITHIN("%s", path);
}

bool source_open_picture(const source_settings *settings, const char *path, const char *name,
                         picture_file **file)
{
    const rn_card_port *sections = rn_card_input(settings->card, name);
    TRY(source_exists(path) || FAIL("%s: %s", path, strerror(errno)));
    TRY(!sections->audio || FAIL("%s is a picture, but input \"%s\" takes sound", path, name));
    return picture_open(path, file);
}

rn_picture source_pixels(const picture_file *file)
{
    const rgb_bitmap *bitmap = &picture_current(file)->bitmap;
    return (rn_picture){.pixels = bitmap->pixels, .width = bitmap->width, .height = bitmap->height};
}

bool source_prepare_picture(const source_settings *settings, const picture_file *file,
                            const rn_port *input, rn_tensor **tensor)
{
    const rn_image_section *image = rn_card_input(settings->card, rn_port_name(input))->image;
    rn_picture picture = source_pixels(file);
    TRY(succeeded(rn_picture_prepare(&picture, image, input, tensor)) ||
        FAIL_WITHIN("%s", picture_path(file)));

    /* A model does not say how its pictures were prepared, and on others it is quietly wrong. */
    if (!image && picture_current(file)->number == 0) {
        PRINT_NOTE("%s is stretched to fit, with no mean or std; most models need a card for "
                   "that, which `runnel info MODEL --card` drafts",
                   picture_path(file));
    }
    return true;
}

static bool read_picture(const source_settings *settings, const char *path, const rn_port *input,
                         rn_tensor **tensor)
{
    picture_file *file = NULL;
    TRY(source_open_picture(settings, path, rn_port_name(input), &file));

    bool ok = (!picture_current(file)->is_of_video ||
               FAIL("%s is a video, where one picture is needed", path)) &&
              source_prepare_picture(settings, file, input, tensor);
    picture_close(file);
    return ok;
}

static bool read_kind(const source_settings *settings, const char *path,
                      const value_request *request, const rn_port *input, rn_tensor **tensor)
{
    const char *name = request->name;
    source_kind kind = kind_of(settings, path, name);
    TRY(kind == SOURCE_INLINE || source_exists(path) || FAIL("%s: %s", path, strerror(errno)));
    TRY(input || kind < SOURCE_PICTURE ||
        FAIL("%s: \"%s\" can only come from JSON or a .npy, .npz or .pb file", path, name));

    const rn_port *filled = port_to_fill(input);
    rn_dtype dtype = filled ? rn_port_dtype(filled) : RN_DTYPE_UNKNOWN;

    switch (kind) {
    case SOURCE_INLINE:
        return json_array_parse(path, request, dtype, tensor) || FAIL_WITHIN("%.60s", path);
    case SOURCE_JSON:
        return json_array_read(path, request, dtype, tensor);
    case SOURCE_NPY:
        return npy_read(path, tensor);
    case SOURCE_NPZ:
        return dtype_is_container(dtype) ? read_container(settings, path, filled, tensor)
                                         : read_from_archive(settings, path, request, tensor);
    case SOURCE_PB:
        return succeeded(rn_tensor_load_pb(path, input, tensor));
    case SOURCE_PICTURE:
        return read_picture(settings, path, input, tensor);
    default:
        return read_sound(settings, path, input, tensor);
    }
}

bool source_read(const source_settings *settings, const char *path, const value_request *request,
                 const rn_port *input, rn_tensor **tensor)
{
    return read_kind(settings, path, request, input, tensor) &&
           (!input || source_fit(path, input, tensor));
}

static bool is_integer(rn_dtype dtype)
{
    return rn_element_kind_of(dtype) == ELEMENT_SIGNED ||
           rn_element_kind_of(dtype) == ELEMENT_UNSIGNED;
}

/*
 * NumPy makes float64 and int64 unasked, so those say nothing of what the user meant. Any other
 * type was chosen, and int16 samples or uint8 pixels would need scaling to serve as floats.
 */
static bool may_convert(rn_dtype from, rn_dtype to)
{
    TRY(rn_element_kind_of(from) != ELEMENT_UNKNOWN && rn_element_kind_of(to) != ELEMENT_UNKNOWN);
    return from == RN_F64 || from == RN_I64 || rn_element_kind_of(from) == rn_element_kind_of(to) ||
           (is_integer(from) && is_integer(to));
}

static bool wrap_in_optional(const char *origin, const rn_port *input, rn_tensor **tensor)
{
    TRY(source_fit(origin, rn_port_item(input, 0), tensor));

    const rn_tensor *item = *tensor;
    rn_tensor *optional = NULL;
    TRY(succeeded(rn_tensor_create_container(RN_DTYPE_OPTIONAL, &item, 1, &optional)));

    rn_tensor_free(*tensor);
    *tensor = optional;
    return true;
}

bool source_fit(const char *origin, const rn_port *input, rn_tensor **tensor)
{
    rn_dtype given = rn_tensor_dtype(*tensor);
    rn_dtype needed = rn_port_dtype(input);
    if (given == needed) {
        return true;
    }

    if (needed == RN_DTYPE_OPTIONAL) {
        return wrap_in_optional(origin, input, tensor);
    }

    rn_tensor *converted = NULL;
    bool ok = (may_convert(given, needed) || FAIL("it holds %s", rn_dtype_name(given))) &&
              succeeded(rn_elements_convert(*tensor, needed, &converted));
    if (!ok) {
        return FAIL("%s: input \"%s\" needs %s %s, but %s", origin, rn_port_name(input),
                    rn_port_type_text(input), rn_port_shape_text(input), failure_message());
    }

    PRINT_NOTE("%s: converted %s to %s for input \"%s\"", origin, rn_dtype_name(given),
               rn_dtype_name(needed), rn_port_name(input));
    rn_tensor_free(*tensor);
    *tensor = converted;
    return true;
}
