/* A checked card as JSON. */
#ifndef RN_CARD_JSON_H
#define RN_CARD_JSON_H

#include "loaders/card/tree.h"

/* The caller frees `json` either way. */
rn_status rn_card_write_json(const card_node *root, char **json);

#endif
