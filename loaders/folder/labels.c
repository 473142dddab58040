/* The `labels` of a folder that holds a classifier or a reranker. */
#include "loaders/folder/parts.h"

#include <stdlib.h>
#include <string.h>

#define LABELS "outputs/logits/labels/"

/* Puts each name at its class's number. False unless the keys are just the numbers from 0 on. */
static bool order_names(const cJSON *by_number, cJSON *ordered, size_t count)
{
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, by_number) {
        char *end = NULL;
        unsigned long number = name->string != NULL ? strtoul(name->string, &end, 10) : count;
        if (number >= count || end == name->string || *end != '\0' || !cJSON_IsString(name) ||
            ordered[number].valuestring != NULL) {
            return false;
        }

        ordered[number] = *name;
        ordered[number].next = number + 1 < count ? &ordered[number + 1] : NULL;
    }
    return true;
}

void rn_folder_copy_class_names(folder_draft *draft, const char *key)
{
    folder_setting names = rn_draft_find(draft, CONFIG, "id2label");
    size_t count = (size_t)cJSON_GetArraySize(names.value);
    if (count == 0) {
        return;
    }

    cJSON *ordered = calloc(count, sizeof *ordered);
    if (ordered == NULL) {
        rn_draft_fail(draft, RN_OUT_OF_MEMORY, names.path, "out of memory");
    } else if (!order_names(names.value, ordered, count)) {
        rn_draft_fail(draft, RN_INVALID_MODEL, names.path,
                      "\"id2label\" needs a name for each number from 0 to %zu", count - 1);
    } else {
        const cJSON list = {.type = cJSON_Array, .child = ordered};
        rn_draft_copy(draft, key, (folder_setting){&list, names.path});
    }
    free(ordered);
}

/* A reranker may name PyTorch's function, as sentence-transformers' CrossEncoder saves it. */
static const char *find_named_activation(folder_draft *draft)
{
    static const char *const places[][2] = {
        {"config_sentence_transformers.json", "activation_fn"},
        {CONFIG, "sentence_transformers/activation_fn"},
        {CONFIG, "sbert_ce_default_activation_function"},
    };

    const char *name = NULL;
    for (size_t i = 0; name == NULL && i < sizeof places / sizeof *places; i++) {
        name = rn_draft_find_text(draft, places[i][0], places[i][1]);
    }
    if (name == NULL || strstr(name, "Sigmoid") != NULL) {
        return name != NULL ? "sigmoid" : NULL;
    }

    if (strstr(name, "Identity") == NULL) {
        rn_draft_fail(draft, RN_UNSUPPORTED, draft->folder, "Runnel lacks the activation %s", name);
    }
    return "none";
}

static const char *choose_activation(folder_draft *draft)
{
    const char *named = find_named_activation(draft);
    if (named != NULL) {
        return named;
    }

    const char *problem = rn_draft_find_text(draft, CONFIG, "problem_type");
    if (problem != NULL && strcmp(problem, "regression") == 0) {
        return "none";
    }

    bool has_one_class = cJSON_GetArraySize(rn_draft_find(draft, CONFIG, "id2label").value) == 1;
    bool has_many_labels = problem != NULL && strcmp(problem, "multi_label_classification") == 0;
    return has_one_class || has_many_labels ? "sigmoid" : "softmax";
}

void rn_folder_describe_labels(folder_draft *draft)
{
    if (rn_draft_has_architecture(draft, "Classification") ||
        rn_draft_has_architecture(draft, "ClassificationWithTeacher")) {
        rn_folder_copy_class_names(draft, LABELS "names");
        rn_draft_set(draft, LABELS "activation", choose_activation(draft));
    }
}
