/*
 * A card in the making, and the JSON files that it is made from. The first failure sticks: later
 * calls then find nothing and set nothing, and rn_draft_close returns it.
 *
 * A key such as "generate/top_k" leads through nested mappings, in a card and in a file alike.
 */
#ifndef RN_FOLDER_DRAFT_H
#define RN_FOLDER_DRAFT_H

#include "loaders/base/json_text.h"
#include "loaders/card/memory.h"
#include "loaders/card/tree.h"

#define CONFIG "config.json"
#define GENAI_CONFIG "genai_config.json"
#define GENERATION_CONFIG "generation_config.json"

typedef struct {
    const char *folder; /* with a slash at its end */
    card_memory *memory;
    card_node *root;
    struct folder_file *files; /* those that have been looked for */
    rn_status status;
} folder_draft;

/* A value in one of the folder's files. */
typedef struct {
    const cJSON *value; /* NULL when the file or the key is absent, or the value is null */
    const char *path;
} folder_setting;

void rn_draft_open(const char *folder, card_memory *memory, card_node *root, folder_draft *draft);
rn_status rn_draft_close(folder_draft *draft);

/* Fails with a message about the file or folder at `path`. */
void rn_draft_fail(folder_draft *draft, rn_status status, const char *path, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* Text as printf would write it, which lives as long as the card. Empty after a failure. */
const char *rn_draft_format(folder_draft *draft, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

bool rn_draft_has_file(folder_draft *draft, const char *name);

/* The empty key gives the file's whole contents. */
folder_setting rn_draft_find(folder_draft *draft, const char *file, const char *key);

/* NULL unless the value is text. */
const char *rn_draft_find_text(folder_draft *draft, const char *file, const char *key);

/* Whether one of the model's `architectures` has this ending, such as "ForObjectDetection". */
bool rn_draft_has_architecture(folder_draft *draft, const char *ending);

bool rn_draft_has(const folder_draft *draft, const char *key);

/* These two leave a key that is set as it is, so the first to speak wins. */
void rn_draft_set(folder_draft *draft, const char *key, const char *text);

/* Takes a number, text, true or false, or a list of them. Nothing, or an empty list, sets nothing.
 */
void rn_draft_copy(folder_draft *draft, const char *key, folder_setting setting);

/* Adds text to a list. It takes time in proportion to the list's length. */
void rn_draft_append(folder_draft *draft, const char *key, const char *text);

#endif
