/* What a loaded chat template holds. Parsing is quick, so each rendering does its own. */
#ifndef RN_TEMPLATE_CHAT_H
#define RN_TEMPLATE_CHAT_H

#include "runnel/chat.h"

#include <cJSON.h>

#define CHAT_DEFAULT_NAME "default"

/* Both are objects of strings. */
struct rn_chat_template {
    cJSON *sources; /* by the template's name */
    cJSON *tokens;  /* by a name such as "bos_token" */
};

/* Parses the default template, if there is one, for its faults. */
rn_status rn_chat_template_check(const rn_chat_template *chat);

#endif
