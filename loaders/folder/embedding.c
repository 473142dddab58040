/* A folder's `embed`, from the modules that sentence-transformers puts after the transformer. */
#include "loaders/folder/parts.h"

#include <string.h>

#define MODULES "modules.json"
#define SENTENCE_SETTINGS "config_sentence_transformers.json"

/* Newer files name the mode, and older ones have a switch for each. */
static const struct {
    const char *mode;
    const char *key;
    const char *pooling;
} poolings[] = {
    {"mean", "pooling_mode_mean_tokens", "mean"},
    {"cls", "pooling_mode_cls_token", "first"},
    {"lasttoken", "pooling_mode_lasttoken", "last"},
    {"max", "pooling_mode_max_tokens", "max"},
    {"mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens", "mean_sqrt"},
    {"weightedmean", "pooling_mode_weightedmean_tokens", "weighted"},
};

static void describe_pooling(folder_draft *draft, const char *module_folder)
{
    const char *file = rn_draft_format(draft, "%s/" CONFIG, module_folder);
    folder_setting config = rn_draft_find(draft, file, "");
    if (config.value == NULL) {
        rn_draft_fail(draft, RN_IO_ERROR, config.path,
                      "this file is missing; " MODULES " needs it");
        return;
    }

    const cJSON *mode = rn_json_member(config.value, "pooling_mode");
    const char *name = cJSON_GetStringValue(cJSON_GetArraySize(mode) == 1 ? mode->child : mode);
    size_t chosen = 0;

    for (size_t i = 0; i < sizeof poolings / sizeof *poolings; i++) {
        if (mode != NULL ? name != NULL && strcmp(name, poolings[i].mode) == 0
                         : cJSON_IsTrue(rn_json_member(config.value, poolings[i].key))) {
            rn_draft_set(draft, "embed/pooling", poolings[i].pooling);
            chosen++;
        }
    }
    if (chosen != 1) {
        rn_draft_fail(draft, RN_UNSUPPORTED, config.path, "Runnel needs one mode of pooling here");
    }
    if (cJSON_IsFalse(rn_json_member(config.value, "include_prompt"))) {
        rn_draft_set(draft, "embed/pool_prompt", "false");
    }
}

static void describe_module(folder_draft *draft, folder_setting module)
{
    const char *type = rn_json_text(module.value, "type");
    const char *path = rn_json_text(module.value, "path");
    if (type == NULL || path == NULL) {
        rn_draft_fail(draft, RN_INVALID_MODEL, module.path, "a module needs a type and a path");
        return;
    }

    /* A card normalizes last, so it cannot say that a layer comes later. */
    const char *kind = strrchr(type, '.') != NULL ? strrchr(type, '.') + 1 : type;
    if (strcmp(kind, "Pooling") == 0) {
        describe_pooling(draft, path);
    } else if (strcmp(kind, "Dense") == 0 && !rn_draft_has(draft, "embed/normalize")) {
        rn_draft_append(draft, "embed/dense", path);
    } else if (strcmp(kind, "Normalize") == 0) {
        rn_draft_set(draft, "embed/normalize", "true");
    } else if (strcmp(kind, "Transformer") != 0) {
        rn_draft_fail(draft, RN_UNSUPPORTED, module.path,
                      "Runnel lacks the module %s in this place", type);
    }
}

void rn_folder_describe_embedding(folder_draft *draft)
{
    enum {
        MAX_MODULES = 64
    };

    folder_setting modules = rn_draft_find(draft, MODULES, "");
    if (cJSON_GetArraySize(modules.value) > MAX_MODULES) {
        rn_draft_fail(draft, RN_LIMIT, modules.path, "there may be %d modules", MAX_MODULES);
        return;
    }

    const cJSON *module = NULL;
    cJSON_ArrayForEach (module, modules.value) {
        describe_module(draft, (folder_setting){module, modules.path});
    }

    const char *prompt = rn_draft_find_text(draft, SENTENCE_SETTINGS, "default_prompt_name");
    if (prompt != NULL) {
        const char *key = rn_draft_format(draft, "prompts/%s", prompt);
        rn_draft_copy(draft, "embed/prompt", rn_draft_find(draft, SENTENCE_SETTINGS, key));
    }
}
