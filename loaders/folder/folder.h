/* A model as Hugging Face lays it out, read as the card that would say the same. */
#ifndef RN_FOLDER_FOLDER_H
#define RN_FOLDER_FOLDER_H

#include "loaders/card/memory.h"
#include "loaders/card/tree.h"

/*
 * Writes the card's document into `root`, which is zeros, and which the caller then checks and
 * releases, also after a failure. It borrows `path` and `memory`. `variant` may be NULL.
 */
rn_status rn_folder_describe(const char *path, const char *variant, card_memory *memory,
                             card_node *root);

#endif
