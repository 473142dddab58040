/* The parts of a folder's card. Each adds nothing when the folder holds another kind of model. */
#ifndef RN_FOLDER_PARTS_H
#define RN_FOLDER_PARTS_H

#include "loaders/folder/draft.h"

/* Sets `model`, and the further files of `generate`. The other parts come after it. */
void rn_folder_choose_models(folder_draft *draft, const char *variant);

void rn_folder_describe_text(folder_draft *draft);
void rn_folder_describe_embedding(folder_draft *draft);
void rn_folder_describe_generation(folder_draft *draft);
void rn_folder_describe_labels(folder_draft *draft);
void rn_folder_describe_speech(folder_draft *draft);
void rn_folder_describe_pictures(folder_draft *draft);

/* Sets `key` to the names of the model's classes in order, if the folder has them. */
void rn_folder_copy_class_names(folder_draft *draft, const char *key);

#endif
