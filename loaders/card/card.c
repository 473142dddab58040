/* Loads a card, and its model. */
#include "loaders/card/card.h"

#include "loaders/card/json.h"
#include "loaders/card/schema.h"
#include "runnel/load.h"
#include "runtime/base/ascii.h"

#include <stdlib.h>
#include <string.h>

bool rn_path_is_card(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot != NULL &&
           (rn_ascii_equal_in_any_case(dot, ".yaml") || rn_ascii_equal_in_any_case(dot, ".yml"));
}

static rn_status read_card(rn_card *card)
{
    const char *dot = strrchr(card->path, '.');
    if (dot != NULL && rn_ascii_equal_in_any_case(dot, ".onnx")) {
        return rn_fail(RN_INVALID_MODEL,
                       "%s: this is a model; a card is the .yaml file that names one", card->path);
    }

    CARD_TRY(rn_card_tree_read(card->path, &card->root));
    CARD_TRY(rn_card_validate(&card->root));
    CARD_TRY(rn_card_contents_read(&card->root, &card->contents));
    return rn_card_write_json(&card->root, &card->json);
}

rn_status rn_card_load(const char *path, rn_card **card)
{
    *card = calloc(1, sizeof **card);
    if (*card == NULL) {
        return CARD_FAIL_MEMORY();
    }

    (*card)->path = strdup(path);
    rn_status status = (*card)->path != NULL ? read_card(*card) : CARD_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_card_free(*card);
        *card = NULL;
    }
    return status;
}

void rn_card_free(rn_card *card)
{
    if (card != NULL) {
        rn_card_contents_release(&card->contents);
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

rn_status rn_card_read_model(const rn_card *card, const rn_options *options, rn_model **model)
{
    const card_node *path = rn_card_member(&card->root, "model");
    return rn_card_locate(path->place, rn_model_load(path->text, options, model));
}

static rn_status load_pinned(const rn_card *card, rn_options *options, rn_model **model)
{
    CARD_TRY(rn_card_apply_pins(card, options));
    CARD_TRY(rn_card_read_model(card, options, model));
    return rn_card_check_model(card, *model);
}

rn_status rn_card_load_model(const rn_card *card, const rn_options *options, rn_model **model)
{
    *model = NULL;

    rn_options *pinned = NULL;
    CARD_TRY(rn_options_clone(options, &pinned));
    rn_status status = load_pinned(card, pinned, model);
    rn_options_free(pinned);

    if (status != RN_OK) {
        rn_model_free(*model);
        *model = NULL;
    }
    return status;
}
