/* The keys of `labels`. */
#include "loaders/card/sections/labels.h"

const char *const rn_card_activations[] = {[RN_SCORES_RAW] = "none",
                                           [RN_SCORES_SOFTMAX] = "softmax",
                                           [RN_SCORES_SIGMOID] = "sigmoid",
                                           NULL};

const card_rule rn_card_labels_rules[] = {
    CLASS_RULES,
    {"top_k", INTEGER(1, INT32_MAX)},
    {0},
};

rn_status rn_card_check_labels(const card_node *labels)
{
    const card_node *names = rn_card_member(labels, "names");
    if (names != NULL && rn_card_member(labels, "file") != NULL) {
        return CARD_MISTAKE(names->place, "\"file\" and \"names\" do not go together");
    }
    return RN_OK;
}

rn_status rn_card_read_labels(const card_node *section, card_memory *memory,
                              rn_labels_section *labels)
{
    *labels = (rn_labels_section){
        .file = rn_card_text_of(section, "file"),
        .activation = (rn_score_activation)rn_card_integer_of(section, "activation"),
        .top_k = (size_t)rn_card_integer_of(section, "top_k"),
    };
    return rn_card_read_texts(rn_card_member(section, "names"), memory, &labels->names,
                              &labels->name_count);
}
