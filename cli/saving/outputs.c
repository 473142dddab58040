/* Writes outputs as a .npz, or one of them as a .npy, as sound or as a picture. */
#include "cli/saving/outputs.h"

#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/os/terminal.h"
#include "loaders/data/audio.h"
#include "loaders/data/npy.h"
#include "loaders/data/npz.h"
#include "loaders/data/picture.h"
#include "loaders/data/save.h"
#include "pipeline/base/shape_text.h"
#include "runnel/picture.h"

#include <stdlib.h>
#include <string.h>

typedef enum {
    FILE_OF_ARRAYS,
    FILE_OF_SOUND,
    FILE_OF_PICTURE,
} file_kind;

/* The outputs that go into one file. */
typedef struct {
    const char *path;
    file_kind kind;
    const char **names;
    const rn_tensor **tensors;
    size_t count;
} output_file;

static bool has_section_for(const rn_card_port *sections, file_kind kind)
{
    return kind == FILE_OF_SOUND ? sections->audio != NULL : sections->image != NULL;
}

static void gather(const save_settings *settings, const rn_model *model,
                   const rn_tensor *const *outputs, bool needs_section, output_file *file)
{
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const char *name = rn_port_name(rn_model_output(model, i));
        if (outputs[i] &&
            (!needs_section || has_section_for(rn_card_output(settings->card, name), file->kind))) {
            file->names[file->count] = name;
            file->tensors[file->count++] = outputs[i];
        }
    }
}

static file_kind kind_for(const char *path)
{
    if (audio_can_write(path)) {
        return FILE_OF_SOUND;
    }
    return picture_can_write(path) ? FILE_OF_PICTURE : FILE_OF_ARRAYS;
}

/* Sound and pictures are the outputs that the card calls so, if it does. */
static output_file plan_file(const save_settings *settings, const char *path, const rn_model *model,
                             const rn_tensor *const *outputs)
{
    output_file file = {
        .path = path,
        .kind = kind_for(path),
        .names = allocate_array(rn_model_output_count(model), sizeof *file.names),
        .tensors = allocate_array(rn_model_output_count(model), sizeof *file.tensors),
    };

    gather(settings, model, outputs, file.kind != FILE_OF_ARRAYS, &file);
    if (file.count == 0) {
        gather(settings, model, outputs, false, &file);
    }
    return file;
}

static void free_file(output_file *file)
{
    free(file->names);
    free(file->tensors);
}

/* Here the card comes first, since --sample-rate is the rate of the inputs. */
static sound_form form_of(const save_settings *settings, const char *name)
{
    const rn_audio_section *audio = rn_card_output(settings->card, name)->audio;
    return audio ? (sound_form){audio->sample_rate, audio->channels}
                 : (sound_form){settings->sample_rate, 1};
}

/* Under these names, a .npz would be taken for something else. */
static bool is_unwritable(const char *path)
{
    static const char *const extensions[] = {".json", ".mp3", ".webp", ".bmp", ".tif",  ".tiff",
                                             ".gif",  ".mp4", ".mov",  ".mkv", ".webm", ".avi"};

    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        if (file_has_extension(path, extensions[i])) {
            return true;
        }
    }
    return false;
}

static bool check_file(const save_settings *settings, const output_file *file)
{
    const char *path = file->path;
    TRY(!is_unwritable(path) ||
        FAIL("cannot write %s: name a .npz, .npy, .png, .jpg, .wav, .flac or .ogg file", path));
    TRY(file->count == 1 || (file->kind == FILE_OF_ARRAYS && !file_has_extension(path, ".npy")) ||
        FAIL("%s can hold one output, not %zu; name a .npz file%s", path, file->count,
             file->kind != FILE_OF_ARRAYS ? ", or choose one with --only" : ""));
    TRY(file->kind != FILE_OF_SOUND || form_of(settings, file->names[0]).rate > 0 ||
        FAIL("%s needs a rate: give --sample-rate, or \"audio\" for the output in a card", path));
    return !save_is_standard_output(path) || !terminal_is(stdout) ||
           FAIL("-o %s writes binary data: send it to a pipe or a file", path);
}

bool outputs_check(const save_settings *settings, const char *path, const rn_model *model,
                   const rn_tensor *const *outputs)
{
    output_file file = plan_file(settings, path, model, outputs);
    bool ok = check_file(settings, &file);
    free_file(&file);
    return ok;
}

bool outputs_save_pixels(const char *path, rn_tensor *pixels)
{
    const int64_t *shape = rn_tensor_shape(pixels);
    rgb_bitmap bitmap = {
        .width = shape[1], .height = shape[0], .pixels = rn_tensor_mutable_data(pixels)};
    return picture_write(path, &bitmap);
}

static bool save_picture(const save_settings *settings, const output_file *file)
{
    const rn_image_section *image = rn_card_output(settings->card, file->names[0])->image;

    rn_tensor *pixels = NULL;
    size_t clipped = 0;
    TRY(succeeded(rn_picture_restore(file->tensors[0], image, &pixels, &clipped)) ||
        FAIL("output \"%s\" %s: %s; name a .npy file", file->names[0],
             rn_shape_as_text(file->tensors[0]).text, failure_message()));

    size_t levels = rn_tensor_count(pixels);
    bool ok = outputs_save_pixels(file->path, pixels);
    rn_tensor_free(pixels);

    /* Models overshoot a little, but a wrong scale turns most of a picture black or white. */
    if (ok && clipped > 0) {
        PRINT_NOTE("%s: %zu of %zu levels were past black or white; a card's \"image\" "
                   "sets the scale, and a .npy file keeps the numbers",
                   file->path, clipped, levels);
    }
    return ok;
}

static bool save_file(const save_settings *settings, const output_file *file)
{
    if (file->kind == FILE_OF_SOUND) {
        return audio_write(file->path, file->tensors[0], form_of(settings, file->names[0]));
    }
    if (file->kind == FILE_OF_PICTURE) {
        return save_picture(settings, file);
    }
    return file_has_extension(file->path, ".npy")
               ? npy_write(file->path, file->tensors[0])
               : npz_write(file->path, file->names, file->tensors, file->count);
}

bool outputs_save(const save_settings *settings, const char *path, const rn_model *model,
                  const rn_tensor *const *outputs)
{
    output_file file = plan_file(settings, path, model, outputs);
    bool ok = check_file(settings, &file) && save_file(settings, &file);
    free_file(&file);
    return ok;
}
