/* Tells files apart by their identities, which links and relative paths share. */
#include "cli/saving/originals.h"

#include "cli/base/memory.h"
#include "loaders/data/save.h"

#include <stdlib.h>
#include <string.h>

/* False for what is not a regular file, since writing takes nothing from a pipe or a device. */
static bool identify(const char *path, FILE *standard_stream, original_file *file)
{
    *file = (original_file){.path = path};
    TRY(strcmp(path, FILE_STANDARD_STREAM) == 0 ? identify_stream(standard_stream, &file->identity)
                                                : identify_path(path, &file->identity));
    return file->identity.is_regular;
}

static void add(original_list *originals, const char *role, const char *path)
{
    original_file file;
    if (path && identify(path, stdin, &file)) {
        file.role = role;
        originals->items = grow_array(originals->items, originals->count, sizeof file);
        originals->items[originals->count++] = file;
    }
}

/* Any equals sign in a word may be the one that ends a name. */
static void add_words(original_list *originals, const char *role, const word_list *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        add(originals, role, word);
        for (const char *sign = strchr(word, '='); sign; sign = strchr(sign + 1, '=')) {
            add(originals, role, sign + 1);
        }
    }
}

static int by_identity(const void *left_file, const void *right_file)
{
    const original_file *left = left_file;
    const original_file *right = right_file;
    return identity_compare(&left->identity, &right->identity);
}

static void add_named_by_card(original_list *originals, const rn_card *card)
{
    add(originals, "the model", rn_card_model_path(card));
    add(originals, "the encoder", rn_card_generate(card)->encoder);
    add(originals, "the decoder", rn_card_generate(card)->decoder_with_past);
    add(originals, "the tokenizer", rn_card_text(card) ? rn_card_text(card)->tokenizer : NULL);
    if (rn_card_transcribe(card)) {
        add(originals, "the vocabulary", rn_card_transcribe(card)->vocabulary);
    }

    const rn_card_port *port = NULL;
    for (size_t i = 0; (port = rn_card_input_at(card, i)); i++) {
        add(originals, "the statistics", port->features ? port->features->statistics : NULL);
    }
    for (size_t i = 0; (port = rn_card_output_at(card, i)); i++) {
        const rn_labels_section *labels = rn_card_port_labels(port);
        add(originals, "the labels", labels ? labels->file : NULL);
    }
}

original_list originals_find(const named_files *named, const rn_model *model)
{
    original_list originals = {0};
    for (size_t i = 0; model && i < rn_model_file_count(model); i++) {
        add(&originals, i == 0 ? "the model" : "the model's data", rn_model_file(model, i));
    }
    if (named->card) {
        add(&originals, "the card", named->card_path);
        add_named_by_card(&originals, named->card);
    }

    add_words(&originals, "the pin", &named->pins);
    add_words(&originals, "the input", &named->inputs);
    if (originals.count > 0) {
        qsort(originals.items, originals.count, sizeof *originals.items, by_identity);
    }
    return originals;
}

bool originals_check(const original_list *originals, const char *path)
{
    original_file file;
    if (originals->count == 0 || !identify(path, stdout, &file)) {
        return true;
    }

    const original_file *same =
        bsearch(&file, originals->items, originals->count, sizeof file, by_identity);
    return !same || FAIL("%s is %s %s, and saving there would replace it; name another file", path,
                         same->role, same->path);
}

bool originals_check_destination(const named_files *named, const rn_model *model, const char *path)
{
    original_list originals = originals_find(named, model);
    bool ok = originals_check(&originals, path) && save_check_access(path);
    free(originals.items);
    return ok;
}
