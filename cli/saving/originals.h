/* The files that a command reads, which its results must not replace under any name. */
#ifndef CLI_SAVING_ORIGINALS_H
#define CLI_SAVING_ORIGINALS_H

#include "cli/base/lists.h"
#include "loaders/data/os/identity.h"
#include "runnel/card.h"

/* What the command line names for reading, beside the model. */
typedef struct {
    const char *card_path;
    const rn_card *card; /* NULL without one, and then the path is not used */
    word_list pins;
    word_list inputs;
} named_files;

typedef struct {
    file_identity identity;
    const char *role;
    const char *path;
} original_file;

typedef struct {
    original_file *items;
    size_t count;
} original_list;

/* The files of the model, which may be NULL, and of the card, pins and inputs. Free the items. */
original_list originals_find(const named_files *named, const rn_model *model);

/* Fails if saving as `path` would change one of them. */
bool originals_check(const original_list *originals, const char *path);

/* Both for a single path, which must be writable too. */
bool originals_check_destination(const named_files *named, const rn_model *model, const char *path);

#endif
