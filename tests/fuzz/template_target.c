/* Fuzzes chat templates. An input is Jinja, and perhaps a NUL and its variables as JSON. */
#include "loaders/base/json_text.h"
#include "pipeline/text/template/from_json.h"
#include "pipeline/text/template/interpreter.h"
#include "runnel/chat.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define SAMPLE_VARIABLES                                                                 \
    "{\"messages\": [{\"role\": \"user\", \"content\": \" Stra\\u00dfe,\\n<b> \"},"      \
    " {\"role\": \"assistant\", \"content\": [{\"text\": \"a\"}], \"tool_calls\": []}]," \
    " \"word\": \"it's\", \"count\": 3, \"half\": 0.5, \"numbers\": [3, -1, 2.5, true]," \
    " \"table\": {\"b\": 1, \"A\": [null, 1e-7, {}]}}"

enum {
    /* The library's own limit would take many seconds under the sanitizers. */
    MAX_STEPS = 1 << 16,
    MAX_MEMORY_MIB = 16,
};

typedef struct {
    jinja_text source;
    const char *json;
    cJSON *variables;
} template_case;

static bool is_utf8(const char *text, size_t length)
{
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text;
    return length == 0 || utf8proc_decompose(bytes, (utf8proc_ssize_t)length, NULL, 0, 0) >= 0;
}

static void render(jinja_job *job, void *context)
{
    const template_case *given = context;
    const jinja_dict *variables = rn_jinja_from_json(job, given->variables, given->json).dict;

    jinja_text text = rn_jinja_render(job, rn_jinja_parse(job, given->source), variables);
    FUZZ_CHECK(is_utf8(text.bytes, text.length));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const char *input = (const char *)bytes;
    size_t source_size = strnlen(input, size);
    char *json = source_size < size ? strndup(input + source_size + 1, size - source_size - 1)
                                    : strdup(SAMPLE_VARIABLES);
    FUZZ_CHECK(json != NULL);

    rn_chat_template *chat = NULL;
    template_case given = {.source = {.bytes = input, .length = source_size}, .json = json};
    const char *path = fuzz_write_file("chat.jinja", bytes, source_size);

    if (fuzz_succeeded(rn_chat_template_load(path, &chat)) &&
        fuzz_succeeded(rn_json_parse(json, &given.variables)) && cJSON_IsObject(given.variables)) {
        jinja_job job = {.max_steps = MAX_STEPS, .max_memory_mib = MAX_MEMORY_MIB};
        fuzz_succeeded(rn_jinja_attempt(&job, render, &given));
    }

    cJSON_Delete(given.variables);
    rn_chat_template_free(chat);
    free(json);
    return 0;
}
