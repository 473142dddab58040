/*
 * A conversation as the text that a language model was trained on, through the model's own Jinja
 * template. These functions are in the library runnel-pipeline.
 */
#ifndef RUNNEL_CHAT_H
#define RUNNEL_CHAT_H

#include "runnel/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A template does not change, so any number of threads may share it. */
typedef struct rn_chat_template rn_chat_template;

/*
 * Reads the template of a Hugging Face folder, with the special tokens that it may mention. `path`
 * is the folder, its tokenizer_config.json or a .jinja file. A part of Jinja that Runnel lacks
 * fails with RN_UNSUPPORTED, here or when it is reached. On failure `chat` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_chat_template_load(const char *path, rn_chat_template **chat);

/* NULL is allowed. */
RN_API void rn_chat_template_free(rn_chat_template *chat);

typedef struct rn_chat_message {
    const char *role; /* such as "system", "user" or "assistant" */
    const char *content;
} rn_chat_message;

typedef struct rn_conversation {
    const rn_chat_message *messages;
    size_t message_count;
    bool wants_reply; /* ends the text with the start of the assistant's turn */

    /*
     * NULL, or a JSON object of further variables, such as {"enable_thinking": false} or "tools".
     * Its "messages" stand in for those above, and can hold tool calls.
     */
    const char *variables;
    uint64_t reserved[4];
} rn_conversation;

/*
 * Makes text for the caller to free(). A conversation that the template itself refuses fails with
 * RN_BAD_INPUT and the template's message. On failure `text` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_chat_template_render(const rn_chat_template *chat,
                                                       const rn_conversation *conversation,
                                                       char **text);

#endif
