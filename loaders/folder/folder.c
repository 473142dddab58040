/* Lets each part of a card take what it needs from a folder. */
#include "loaders/folder/folder.h"

#include "loaders/folder/parts.h"

rn_status rn_folder_describe(const char *path, const char *variant, card_memory *memory,
                             card_node *root)
{
    folder_draft draft;
    rn_draft_open(path, memory, root, &draft);

    rn_draft_set(&draft, "version", "1");
    rn_folder_choose_models(&draft, variant);
    rn_folder_describe_text(&draft);
    rn_folder_describe_embedding(&draft);
    rn_folder_describe_generation(&draft);
    rn_folder_describe_labels(&draft);
    rn_folder_describe_speech(&draft);
    rn_folder_describe_pictures(&draft);
    return rn_draft_close(&draft);
}
