/* Gives a template the variables that transformers' apply_chat_template would. */
#include "pipeline/text/template/chat.h"

#include "loaders/base/json_text.h"
#include "loaders/base/try.h"
#include "pipeline/text/template/from_json.h"
#include "pipeline/text/template/interpreter.h"

#include <stdlib.h>

typedef struct {
    const rn_chat_template *chat;
    const rn_conversation *conversation;
    cJSON *variables; /* or NULL */
    char *text;
} rendering;

static jinja_value get(jinja_job *job, const jinja_dict *dict, const char *key)
{
    return rn_jinja_dict_get(job, dict, jinja_word(key));
}

static void set(jinja_job *job, jinja_dict *dict, const char *key, jinja_value value)
{
    rn_jinja_dict_set(job, dict, jinja_word(key), value);
}

static jinja_value checked_string(jinja_job *job, const char *bytes)
{
    if (bytes == NULL) {
        JINJA_REFUSE(job, "each message needs a role and a content");
    }
    return jinja_string(rn_jinja_checked_text(job, bytes, strlen(bytes)));
}

static jinja_value plain_messages(jinja_job *job, const rn_conversation *conversation)
{
    jinja_list messages = {0};
    for (size_t i = 0; i < conversation->message_count; i++) {
        jinja_dict *message = JINJA_NEW(job, jinja_dict);
        set(job, message, "role", checked_string(job, conversation->messages[i].role));
        set(job, message, "content", checked_string(job, conversation->messages[i].content));
        rn_jinja_push(job, &messages, jinja_dict_value(message));
    }
    return jinja_sequence(JINJA_LIST, messages);
}

/* Drops the keys that are null, and gives reasoning both of the names that templates read. */
static jinja_value normalize_message(jinja_job *job, const jinja_dict *given)
{
    static const char *const names[] = {"reasoning_content", "thinking", "reasoning"};

    jinja_value reasoning = {0};
    for (size_t i = 0; i < sizeof names / sizeof *names && !jinja_is_given(reasoning); i++) {
        reasoning = get(job, given, names[i]);
    }

    jinja_dict *message = JINJA_NEW(job, jinja_dict);
    if (jinja_is_given(reasoning)) {
        set(job, message, "thinking", reasoning);
    }
    for (size_t i = 0; i < given->count; i++) {
        if (given->entries[i].value.kind != JINJA_NONE) {
            rn_jinja_dict_set(job, message, given->entries[i].key, given->entries[i].value);
        }
    }
    if (jinja_is_given(reasoning)) {
        set(job, message, "reasoning_content", reasoning);
    }
    return jinja_dict_value(message);
}

static jinja_value normalize_messages(jinja_job *job, jinja_value given)
{
    if (given.kind != JINJA_LIST) {
        JINJA_REFUSE(job, "\"messages\" must be a list, not %s", rn_jinja_kind_name(given));
    }

    jinja_list messages = {0};
    for (size_t i = 0; i < given.list.count; i++) {
        jinja_value message = given.list.items[i];
        if (message.kind != JINJA_DICT) {
            JINJA_REFUSE(job, "each message must be an object with a role, not %s",
                         rn_jinja_kind_name(message));
        }
        rn_jinja_push(job, &messages, normalize_message(job, message.dict));
    }
    return jinja_sequence(JINJA_LIST, messages);
}

static const jinja_dict *gather_variables(jinja_job *job, const rendering *task)
{
    const rn_conversation *conversation = task->conversation;
    jinja_dict *variables = rn_jinja_from_json(job, task->chat->tokens, NULL).dict;
    set(job, variables, "tools", jinja_none());
    set(job, variables, "documents", jinja_none());
    set(job, variables, "add_generation_prompt", jinja_bool(conversation->wants_reply));

    if (task->variables != NULL) {
        jinja_value given = rn_jinja_from_json(job, task->variables, conversation->variables);
        if (given.kind != JINJA_DICT) {
            JINJA_REFUSE(job, "the variables of a conversation must be a JSON object");
        }
        rn_jinja_dict_update(job, variables, given.dict);
    }

    jinja_value messages = get(job, variables, "messages");
    set(job, variables, "messages",
        jinja_is_given(messages) ? normalize_messages(job, messages)
                                 : plain_messages(job, conversation));
    return variables;
}

static const cJSON *choose_source(jinja_job *job, const cJSON *sources, const jinja_dict *variables)
{
    const char *name = CHAT_DEFAULT_NAME;
    jinja_value chosen = get(job, variables, "chat_template");
    if (jinja_is_given(chosen)) {
        name = rn_jinja_terminated(job, rn_jinja_as_text(job, chosen));
    } else if (jinja_is_given(get(job, variables, "tools")) &&
               rn_json_member(sources, "tool_use")) {
        name = "tool_use";
    }

    const cJSON *source = rn_json_member(sources, name);
    if (source != NULL) {
        return source;
    }

    jinja_text names = jinja_text_of("");
    cJSON_ArrayForEach (source, sources) {
        rn_jinja_append_word(job, &names, names.length > 0 ? ", " : "");
        rn_jinja_append_word(job, &names, source->string);
    }
    JINJA_REFUSE(job, "no chat template is named \"%s\"; set \"chat_template\" to one of: %s", name,
                 rn_jinja_terminated(job, names));
}

static const jinja_statement *parse(jinja_job *job, const cJSON *source)
{
    return rn_jinja_parse(job, rn_jinja_from_json(job, source, NULL).text);
}

static void render(jinja_job *job, void *context)
{
    rendering *task = context;
    const jinja_dict *variables = gather_variables(job, task);
    const jinja_statement *tree = parse(job, choose_source(job, task->chat->sources, variables));

    jinja_text text = rn_jinja_render(job, tree, variables);
    if (memchr(text.bytes, '\0', text.length) != NULL) {
        JINJA_REFUSE(job, "the text of the conversation would hold a NUL");
    }

    task->text = strndup(text.bytes, text.length);
    if (task->text == NULL) {
        rn_jinja_fail(job, RN_OUT_OF_MEMORY, "out of memory");
    }
}

static void check(jinja_job *job, void *context)
{
    const rendering *task = context;
    const cJSON *source = rn_json_member(task->chat->sources, CHAT_DEFAULT_NAME);
    if (source != NULL) {
        parse(job, source);
    }
}

static rn_status attempt(void (*work)(jinja_job *, void *), rendering *task)
{
    jinja_job job = {.max_steps = JINJA_MAX_STEPS, .max_memory_mib = JINJA_MAX_MEMORY_MIB};
    return rn_jinja_attempt(&job, work, task);
}

rn_status rn_chat_template_check(const rn_chat_template *chat)
{
    return attempt(check, &(rendering){.chat = chat});
}

rn_status rn_chat_template_render(const rn_chat_template *chat, const rn_conversation *conversation,
                                  char **text)
{
    if (text == NULL) {
        return STATUS_REFUSE("rn_chat_template_render needs a place for the text");
    }
    *text = NULL;
    if (chat == NULL || conversation == NULL ||
        (conversation->messages == NULL && conversation->message_count > 0)) {
        return STATUS_REFUSE("rn_chat_template_render needs a template and a conversation");
    }

    rendering task = {.chat = chat, .conversation = conversation};
    if (conversation->variables != NULL) {
        rn_status status = rn_json_parse(conversation->variables, &task.variables);
        if (status != RN_OK) {
            return STATUS_FAIL(status, "the variables of the conversation: %s", rn_last_error());
        }
    }

    rn_status status = attempt(render, &task);
    cJSON_Delete(task.variables);
    *text = task.text;
    return status;
}
