/* Reads the sections "post_processor" and "truncation". Every post-processor becomes a template. */
#include "pipeline/text/tokenizer/framing.h"

#include <string.h>

static void add_item(file_reader *reader, token_template *template, template_item item)
{
    if (template->count < MAX_TEMPLATE_ITEMS) {
        template->items[template->count++] = item;
    } else {
        rn_reader_fail(reader, RN_LIMIT, "a template is past the limit of %d items",
                       MAX_TEMPLATE_ITEMS);
    }
}

static template_item text_item(int text, int64_t type)
{
    return (template_item){.text = text, .type = type};
}

static template_item special_item(int32_t id, int64_t type)
{
    return (template_item){NO_TEXT, id, type};
}

static void start_templates(file_reader *reader, token_framing *framing)
{
    if (framing->has_templates) {
        rn_reader_fail(reader, RN_UNSUPPORTED, "only one of its parts may add special tokens");
    }
    framing->has_templates = true;
    framing->single.count = 0;
    framing->pair.count = 0;
}

static void read_byte_level(file_reader *reader, const cJSON *part, void *target)
{
    token_framing *framing = target;
    if (!rn_field_flag(reader, part, "trim_offsets", true)) {
        return;
    }

    if (framing->trims_offsets) {
        rn_reader_fail(reader, RN_UNSUPPORTED, "only one of its parts may trim offsets");
    }
    framing->trims_offsets = true;
    framing->has_prefix_space = rn_field_flag(reader, part, "add_prefix_space", true);
}

/* Sets both templates to "cls A sep", and returns the id of sep. */
static int32_t frame_first_text(file_reader *reader, const cJSON *part, token_framing *framing)
{
    int32_t opener =
        rn_read_token_id(reader, cJSON_GetArrayItem(rn_field_list(reader, part, "cls"), 1));
    int32_t closer =
        rn_read_token_id(reader, cJSON_GetArrayItem(rn_field_list(reader, part, "sep"), 1));

    start_templates(reader, framing);
    add_item(reader, &framing->single, special_item(opener, 0));
    add_item(reader, &framing->single, text_item(0, 0));
    add_item(reader, &framing->single, special_item(closer, 0));
    framing->pair = framing->single;
    return closer;
}

static void read_bert(file_reader *reader, const cJSON *part, void *target)
{
    token_framing *framing = target;
    int32_t closer = frame_first_text(reader, part, framing);
    add_item(reader, &framing->pair, text_item(1, 1));
    add_item(reader, &framing->pair, special_item(closer, 1));
}

static void read_roberta(file_reader *reader, const cJSON *part, void *target)
{
    token_framing *framing = target;
    int32_t closer = frame_first_text(reader, part, framing);
    add_item(reader, &framing->pair, special_item(closer, 0));
    add_item(reader, &framing->pair, text_item(1, 0));
    add_item(reader, &framing->pair, special_item(closer, 0));
    read_byte_level(reader, part, framing);
}

/* One name in a template may stand for several tokens. */
static void read_special(file_reader *reader, const cJSON *part, const cJSON *special,
                         token_template *template)
{
    const char *name = rn_json_text(special, "id");
    const cJSON *token = name ? rn_json_member(rn_json_member(part, "special_tokens"), name) : NULL;
    const cJSON *ids = rn_json_member(token, "ids");
    if (!cJSON_IsArray(ids) || !ids->child) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "\"special_tokens\" has no ids for \"%s\"",
                       name ? name : "");
        return;
    }

    int64_t type = (int64_t)rn_field_count(reader, special, "type_id", 0);
    for (const cJSON *id = ids->child; id; id = id->next) {
        add_item(reader, template, special_item(rn_read_token_id(reader, id), type));
    }
}

/* `texts` are the names that the template may use, and end with NULL. */
static void read_template(file_reader *reader, const cJSON *part, const char *key,
                          const char *const *texts, token_template *template)
{
    const cJSON *items = rn_field_list(reader, part, key);
    for (const cJSON *item = items ? items->child : NULL; item && reader->status == RN_OK;
         item = item->next) {
        const cJSON *sequence = rn_json_member(item, "Sequence");
        if (sequence) {
            int text = (int)rn_field_choice(reader, sequence, "id", texts);
            int64_t type = (int64_t)rn_field_count(reader, sequence, "type_id", 0);
            add_item(reader, template, text_item(text, type));
        } else {
            read_special(reader, part, rn_json_member(item, "SpecialToken"), template);
        }
    }
}

static void read_templates(file_reader *reader, const cJSON *part, void *target)
{
    token_framing *framing = target;
    start_templates(reader, framing);
    read_template(reader, part, "single", (const char *[]){"A", NULL}, &framing->single);
    read_template(reader, part, "pair", (const char *[]){"A", "B", NULL}, &framing->pair);
}

void rn_read_post_processor(file_reader *reader, const cJSON *section, token_framing *framing)
{
    static const part_reader types[] = {
        {"BertProcessing", read_bert},
        {"ByteLevel", read_byte_level},
        {"RobertaProcessing", read_roberta},
        {"TemplateProcessing", read_templates},
        {0},
    };

    add_item(reader, &framing->single, text_item(0, 0));
    add_item(reader, &framing->pair, text_item(0, 0));
    add_item(reader, &framing->pair, text_item(1, 1));
    rn_read_part(reader, section, "processors", types, framing);
}

void rn_read_truncation(file_reader *reader, const cJSON *section, token_framing *framing)
{
    static const char *const directions[] = {"Right", "Left", NULL};
    static const char *const strategies[] = {
        [CUT_LONGEST_FIRST] = "LongestFirst",
        [CUT_ONLY_FIRST] = "OnlyFirst",
        [CUT_ONLY_SECOND] = "OnlySecond",
        NULL,
    };

    if (section && !cJSON_IsObject(section)) {
        rn_reader_fail(reader, RN_INVALID_MODEL, "it must be an object");
    }
    framing->max_length = rn_field_count(reader, section, "max_length", SIZE_MAX);
    framing->strategy = (cut_strategy)rn_field_choice(reader, section, "strategy", strategies);
    framing->cuts_start = rn_field_choice(reader, section, "direction", directions) != 0;
}
