/* Chooses among a folder's .onnx files, by the names that Optimum and onnxruntime-genai give them.
 */
#include "loaders/folder/parts.h"

#include "loaders/base/folder_names.h"
#include "loaders/os/files.h"

#include <errno.h>
#include <string.h>

#define EXTENSION ".onnx"

enum {
    MAX_FILES = 256
};

/* Paths from the folder, with those at its top first. */
typedef struct {
    const char *paths[MAX_FILES];
    size_t count;
    const char *variant; /* or NULL */
} model_files;

static bool is_model(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot != NULL && strcmp(dot, EXTENSION) == 0;
}

static void list_models(folder_draft *draft, const char *subfolder, model_files *files)
{
    const char *path = rn_draft_format(draft, "%s%s", draft->folder, subfolder);
    folder_names list;
    if (!rn_folder_names_read(path, &list) &&
        (*subfolder == '\0' || (errno != ENOENT && errno != ENOTDIR))) {
        rn_status status = errno == ENOMEM ? RN_OUT_OF_MEMORY : RN_IO_ERROR;
        rn_draft_fail(draft, status, path, "%s", strerror(errno));
    }

    for (size_t i = 0; i < list.count; i++) {
        if (!is_model(list.names[i])) {
            continue;
        }

        if (files->count == MAX_FILES) {
            rn_draft_fail(draft, RN_LIMIT, draft->folder, "a folder may have %d models", MAX_FILES);
        } else {
            files->paths[files->count++] = rn_draft_format(draft, "%s%s", subfolder, list.names[i]);
        }
    }
    rn_folder_names_free(&list);
}

/* NULL when there is no STEM_VARIANT.onnx, or without a variant no STEM.onnx. */
static const char *find_file(folder_draft *draft, const model_files *files, const char *stem,
                             const char *variant)
{
    const char *name = variant != NULL ? rn_draft_format(draft, "%s_%s" EXTENSION, stem, variant)
                                       : rn_draft_format(draft, "%s" EXTENSION, stem);

    for (size_t i = 0; i < files->count; i++) {
        if (strcmp(rn_path_last_part(files->paths[i]), name) == 0) {
            return files->paths[i];
        }
    }
    return NULL;
}

/* People often download just one variant. NULL unless all files are of the same. */
static const char *find_only_variant(folder_draft *draft, const model_files *files)
{
    static const char *const stems[] = {"decoder_model_merged", "decoder_with_past_model",
                                        "decoder_model", "encoder_model", "model"};
    const char *only = NULL;

    for (size_t i = 0; i < files->count; i++) {
        const char *name = rn_path_last_part(files->paths[i]);
        size_t stem = 0;
        while (stem < sizeof stems / sizeof *stems &&
               strncmp(name, stems[stem], strlen(stems[stem])) != 0) {
            stem++;
        }

        const char *rest = stem < sizeof stems / sizeof *stems ? name + strlen(stems[stem]) : "";
        if (*rest != '_' || (only != NULL && strcmp(only, rest) != 0)) {
            return NULL;
        }
        only = rest;
    }

    int length = only != NULL ? (int)(strlen(only) - strlen("_" EXTENSION)) : 0;
    return length > 0 ? rn_draft_format(draft, "%.*s", length, only + 1) : NULL;
}

static void choose_decoder(folder_draft *draft, const model_files *files)
{
    const char *first = find_file(draft, files, "decoder_model", files->variant);
    const char *later = find_file(draft, files, "decoder_with_past_model", files->variant);
    const char *merged = find_file(draft, files, "decoder_model_merged", files->variant);

    if (first != NULL && later != NULL) {
        rn_draft_set(draft, "model", first);
        rn_draft_set(draft, "generate/decoder_with_past", later);
    } else if (merged != NULL || first != NULL) {
        rn_draft_set(draft, "model", merged != NULL ? merged : first);
    } else {
        return;
    }

    /* An encoder suffers more from being quantized, so a variant often has none of its own. */
    const char *encoder = find_file(draft, files, "encoder_model", files->variant);
    if (encoder == NULL) {
        encoder = find_file(draft, files, "encoder_model", NULL);
    }
    if (encoder != NULL) {
        rn_draft_set(draft, "generate/encoder", encoder);
    }
}

static void explain_no_choice(folder_draft *draft, const model_files *files)
{
    if (files->count == 0) {
        rn_draft_fail(draft, RN_INVALID_MODEL, draft->folder,
                      "there is no .onnx file here or under onnx/%s",
                      rn_draft_has_file(draft, CONFIG)
                          ? "; `optimum-cli export onnx` makes one from PyTorch's weights"
                          : "");
        return;
    }

    const char *list = files->paths[0];
    for (size_t i = 1; i < files->count; i++) {
        list = rn_draft_format(draft, "%s, %s", list, files->paths[i]);
    }

    if (files->variant != NULL) {
        rn_draft_fail(draft, RN_BAD_INPUT, draft->folder, "there is no variant \"%s\" among %s",
                      files->variant, list);
    } else {
        rn_draft_fail(draft, RN_BAD_INPUT, draft->folder,
                      "there is no model.onnx; choose a variant, such as q4 for model_q4.onnx, or "
                      "write a card for one of %s",
                      list);
    }
}

void rn_folder_choose_models(folder_draft *draft, const char *variant)
{
    model_files files = {0};
    list_models(draft, "", &files);
    list_models(draft, "onnx/", &files);
    files.variant = variant != NULL ? variant : find_only_variant(draft, &files);

    if (variant == NULL) {
        rn_draft_copy(draft, "model", rn_draft_find(draft, GENAI_CONFIG, "model/decoder/filename"));
        rn_draft_copy(draft, "generate/encoder",
                      rn_draft_find(draft, GENAI_CONFIG, "model/encoder/filename"));
    }

    const char *whole = find_file(draft, &files, "model", files.variant);
    if (whole != NULL) {
        rn_draft_set(draft, "model", whole);
    }
    if (!rn_draft_has(draft, "model")) {
        choose_decoder(draft, &files);
    }
    if (variant == NULL && files.count == 1) {
        rn_draft_set(draft, "model", files.paths[0]);
    }

    if (!rn_draft_has(draft, "model")) {
        explain_no_choice(draft, &files);
    }
}
