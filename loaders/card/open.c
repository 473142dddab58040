/*
 * Cards from folders. Nothing else in the library leads to cJSON, so a static program that reads
 * only cards links without it.
 */
#include "loaders/card/card.h"
#include "loaders/folder/folder.h"
#include "loaders/os/files.h"

rn_status rn_card_open(const char *path, rn_card **card)
{
    return rn_path_target(path) == PATH_TO_FOLDER ? rn_card_load_folder(path, NULL, card)
                                                  : rn_card_load(path, card);
}

rn_status rn_card_load_folder(const char *path, const char *variant, rn_card **card)
{
    rn_status status = rn_card_begin(path, card);
    if (status == RN_OK) {
        status = rn_folder_describe((*card)->path, variant, &(*card)->memory, &(*card)->root);
    }
    return rn_card_finish(status, card);
}
