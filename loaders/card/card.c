/* Loads a card, and its model. */
#include "loaders/card/card.h"

#include "loaders/card/features/joining.h"
#include "loaders/card/json.h"
#include "loaders/card/schema.h"
#include "loaders/os/files.h"
#include "runnel/load.h"
#include "runtime/base/ascii.h"

#include <stdlib.h>
#include <string.h>

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL && rn_ascii_equal_in_any_case(dot, extension);
}

bool rn_path_is_card(const char *path)
{
    return has_extension(path, ".yaml") || has_extension(path, ".yml") ||
           rn_path_target(path) == PATH_TO_FOLDER;
}

rn_status rn_card_begin(const char *path, rn_card **card)
{
    *card = calloc(1, sizeof **card);
    if (*card != NULL) {
        (*card)->path = strdup(path);
    }
    return *card != NULL && (*card)->path != NULL ? RN_OK : STATUS_FAIL_MEMORY();
}

static rn_status read_document(rn_card *card)
{
    STATUS_TRY(rn_card_validate(&card->root));
    STATUS_TRY(rn_card_contents_read(&card->root, &card->memory, &card->contents));
    return rn_card_write_json(&card->root, &card->json);
}

rn_status rn_card_finish(rn_status status, rn_card **card)
{
    if (status == RN_OK) {
        status = read_document(*card);
    }
    if (status != RN_OK) {
        rn_card_free(*card);
        *card = NULL;
    }
    return status;
}

rn_status rn_card_load(const char *path, rn_card **card)
{
    *card = NULL;
    if (rn_path_target(path) == PATH_TO_FOLDER) {
        return STATUS_FAIL(RN_IO_ERROR, "%s: this is a folder, which rn_card_open reads", path);
    }
    if (has_extension(path, ".onnx")) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "%s: this is a model; a card is the .yaml file that names one", path);
    }

    rn_status status = rn_card_begin(path, card);
    if (status == RN_OK) {
        status = rn_card_tree_read((*card)->path, &(*card)->root);
    }
    return rn_card_finish(status, card);
}

void rn_card_free(rn_card *card)
{
    if (card != NULL) {
        rn_card_memory_release(&card->memory);
        rn_card_tree_release(&card->root);
        free(card->json);
        free(card->path);
        free(card);
    }
}

const char *rn_card_model_path(const rn_card *card)
{
    return card->contents.model_path;
}

const char *rn_card_json(const rn_card *card)
{
    return card->json;
}

rn_status rn_card_read_file(const rn_card *card, const rn_options *options, rn_model **model)
{
    const card_node *path = rn_card_member(&card->root, "model");
    return rn_card_locate(path->place, rn_model_load(path->text, options, model));
}

rn_status rn_card_read_model(const rn_card *card, const rn_options *options, rn_model **model)
{
    if (!card->contents.has_features) {
        return rn_card_read_file(card, options, model);
    }

    *model = NULL;
    rn_model *bare = NULL;
    rn_status status = rn_card_read_bare(card, options, &bare);
    status = status == RN_OK ? rn_card_check_file(card, bare) : status;
    status = status == RN_OK ? rn_card_join(card, bare, options, model) : status;
    rn_model_free(bare);
    return status;
}

static rn_status load_pinned(const rn_card *card, rn_options *options, rn_model **model)
{
    STATUS_TRY(rn_card_apply_pins(card, options));
    STATUS_TRY(rn_card_read_model(card, options, model));
    return rn_card_check_model(card, *model);
}

rn_status rn_card_load_model(const rn_card *card, const rn_options *options, rn_model **model)
{
    *model = NULL;

    rn_options *pinned = NULL;
    STATUS_TRY(rn_options_clone(options, &pinned));
    rn_status status = load_pinned(card, pinned, model);
    rn_options_free(pinned);

    if (status != RN_OK) {
        rn_model_free(*model);
        *model = NULL;
    }
    return status;
}
