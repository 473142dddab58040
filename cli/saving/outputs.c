/* Writes outputs as a .npz, or one of them as a .npy, as sound or as a picture. */
#include "cli/saving/outputs.h"

#include "cli/arguments/card_sections.h"
#include "cli/base/excerpt.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "loaders/data/audio.h"
#include "loaders/data/npy.h"
#include "loaders/data/npz.h"
#include "loaders/data/save.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The outputs that go into one file. */
typedef struct {
    const char *path;
    const char *section; /* "audio" or "image" in a card, or NULL for NumPy's files */
    const char **names;
    const rn_tensor **tensors;
    size_t count;
} output_file;

static void gather(const cli_arguments *arguments, const rn_model *model,
                   const rn_tensor *const *outputs, bool needs_section, output_file *file)
{
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const char *name = rn_port_name(rn_model_output(model, i));
        if (outputs[i] && (!needs_section || card_output(arguments, name, file->section))) {
            file->names[file->count] = name;
            file->tensors[file->count++] = outputs[i];
        }
    }
}

static const char *section_for(const char *path)
{
    if (audio_can_write(path)) {
        return "audio";
    }
    return file_has_extension(path, ".png") ? "image" : NULL;
}

/* Sound and pictures are the outputs that the card calls so, if it does. */
static output_file plan_file(const cli_arguments *arguments, const char *path,
                             const rn_model *model, const rn_tensor *const *outputs)
{
    output_file file = {
        .path = path,
        .section = section_for(path),
        .names = allocate_array(rn_model_output_count(model), sizeof *file.names),
        .tensors = allocate_array(rn_model_output_count(model), sizeof *file.tensors),
    };

    gather(arguments, model, outputs, file.section != NULL, &file);
    if (file.count == 0) {
        gather(arguments, model, outputs, false, &file);
    }
    return file;
}

static void free_file(output_file *file)
{
    free(file->names);
    free(file->tensors);
}

/* Here the card comes first, since --sample-rate is the rate of the inputs. */
static sound_form form_of(const cli_arguments *arguments, const char *name)
{
    const cJSON *audio = card_output(arguments, name, "audio");
    return (sound_form){
        .rate = (int)card_number(audio, "sample_rate", (double)arguments->sample_rate),
        .channels = (int)card_number(audio, "channels", 1),
    };
}

static bool check_file(const cli_arguments *arguments, const output_file *file)
{
    const char *path = file->path;
    TRY((!file_has_extension(path, ".jpg") && !file_has_extension(path, ".jpeg") &&
         !file_has_extension(path, ".mp3") && !file_has_extension(path, ".json")) ||
        FAIL("cannot write %s: name a .npz, .npy, .png, .wav, .flac or .ogg file", path));
    TRY(file->count == 1 || (!file->section && !file_has_extension(path, ".npy")) ||
        FAIL("%s can hold one output, not %zu; name a .npz file%s", path, file->count,
             file->section ? ", or choose one with --only" : ""));
    TRY(!audio_can_write(path) || form_of(arguments, file->names[0]).rate > 0 ||
        FAIL("%s needs a rate: give --sample-rate, or \"audio\" for the output in a card", path));
    return !save_is_standard_output(path) || !isatty(STDOUT_FILENO) ||
           FAIL("-o %s writes binary data: send it to a pipe or a file", path);
}

bool outputs_check(const cli_arguments *arguments, const char *path, const rn_model *model,
                   const rn_tensor *const *outputs)
{
    output_file file = plan_file(arguments, path, model, outputs);
    bool ok = check_file(arguments, &file);
    free_file(&file);
    return ok;
}

static bool save_picture(const cli_arguments *arguments, const output_file *file)
{
    pixel_form form = card_pixel_form(card_output(arguments, file->names[0], "image"));

    rgb_picture picture = {0};
    size_t clipped = 0;
    bool ok =
        (pixels_from_tensor(file->tensors[0], &form, &picture, &clipped) ||
         FAIL_WITHIN("output \"%s\" %s", file->names[0], excerpt_shape(file->tensors[0]).text)) &&
        picture_write(file->path, &picture);
    free(picture.pixels);

    /* Models overshoot a little, but a wrong scale turns most of a picture black or white. */
    if (ok && clipped > 0) {
        PRINT_NOTE("%s: %zu of %" PRId64 " levels were past black or white; a card's \"image\" "
                   "sets the scale, and a .npy file keeps the numbers",
                   file->path, clipped, picture.width * picture.height * PICTURE_CHANNELS);
    }
    return ok;
}

static bool save_file(const cli_arguments *arguments, const output_file *file)
{
    if (audio_can_write(file->path)) {
        return audio_write(file->path, file->tensors[0], form_of(arguments, file->names[0]));
    }
    if (file->section) {
        return save_picture(arguments, file);
    }
    return file_has_extension(file->path, ".npy")
               ? npy_write(file->path, file->tensors[0])
               : npz_write(file->path, file->names, file->tensors, file->count);
}

bool outputs_save(const cli_arguments *arguments, const char *path, const rn_model *model,
                  const rn_tensor *const *outputs)
{
    output_file file = plan_file(arguments, path, model, outputs);
    bool ok = check_file(arguments, &file) && save_file(arguments, &file);
    free_file(&file);
    return ok;
}
