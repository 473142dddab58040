/* The filter `tojson`, which in transformers is Python's json.dumps. */
#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/compare.h"
#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/print.h"

#include <inttypes.h>
#include <math.h>

enum {
    FIRST_HIGH_SURROGATE = 0xd800,
    FIRST_LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
};

typedef struct {
    jinja_job *job;
    jinja_text text;
    bool is_ascii;
    bool sorts_keys;
    bool has_lines;
    jinja_text indent;
    jinja_text item_separator;
    jinja_text key_separator;
    int level;
} json_writer;

static void write_value(json_writer *writer, jinja_value value);

static void write_word(json_writer *writer, const char *word)
{
    rn_jinja_append_word(writer->job, &writer->text, word);
}

static void write_escape(json_writer *writer, int32_t character)
{
    static const char specials[] = "\"\\\b\f\n\r\t";
    static const char letters[] = "\"\\bfnrt";

    const char *special =
        character <= '\\' ? memchr(specials, character, sizeof specials - 1) : NULL;
    if (special != NULL) {
        write_word(writer, (char[]){'\\', letters[special - specials], '\0'});
    } else if (character <= UINT16_MAX) {
        rn_jinja_append_format(writer->job, &writer->text, "\\u%04" PRIx32, character);
    } else {
        int32_t beyond = character - (UINT16_MAX + 1);
        write_escape(writer, FIRST_HIGH_SURROGATE + (beyond >> SURROGATE_BITS));
        write_escape(writer, FIRST_LOW_SURROGATE + (beyond & ((1 << SURROGATE_BITS) - 1)));
    }
}

static void write_string(json_writer *writer, jinja_text string)
{
    rn_jinja_spend(writer->job, string.length);
    write_word(writer, "\"");

    size_t written = 0;
    for (size_t offset = 0; offset < string.length;) {
        size_t start = offset;
        int32_t character = rn_jinja_next_character(string, &offset);
        if (character < ' ' || character == '"' || character == '\\' ||
            (writer->is_ascii && character > '~')) {
            rn_jinja_append(writer->job, &writer->text, jinja_subtext(string, written, start));
            write_escape(writer, character);
            written = offset;
        }
    }

    rn_jinja_append(writer->job, &writer->text, jinja_subtext(string, written, string.length));
    write_word(writer, "\"");
}

static jinja_text scalar_text(jinja_job *job, jinja_value value)
{
    if (value.kind == JINJA_NONE) {
        return jinja_text_of("null");
    }
    if (value.kind == JINJA_BOOL) {
        return jinja_text_of(value.integer ? "true" : "false");
    }
    if (value.kind == JINJA_FLOAT && !isfinite(value.real)) {
        return jinja_text_of(isnan(value.real) ? "NaN" : value.real > 0 ? "Infinity" : "-Infinity");
    }
    if (value.kind != JINJA_STRING && !jinja_is_number(value)) {
        rn_jinja_mismatch(job, value, "something that JSON can hold");
    }
    return rn_jinja_str(job, value);
}

static void start_line(json_writer *writer)
{
    if (writer->has_lines) {
        write_word(writer, "\n");
        rn_jinja_append_copies(writer->job, &writer->text, writer->indent, writer->level);
    }
}

/* The items of an object are pairs. */
static void write_members(json_writer *writer, jinja_list items, bool is_object)
{
    jinja_job *job = writer->job;
    write_word(writer, is_object ? "{" : "[");
    writer->level++;

    for (size_t i = 0; i < items.count; i++) {
        rn_jinja_append_copies(job, &writer->text, writer->item_separator, i > 0);
        start_line(writer);
        if (is_object) {
            write_string(writer, scalar_text(job, items.items[i].list.items[0]));
            rn_jinja_append(job, &writer->text, writer->key_separator);
        }
        write_value(writer, is_object ? items.items[i].list.items[1] : items.items[i]);
    }

    writer->level--;
    if (items.count > 0) {
        start_line(writer);
    }
    write_word(writer, is_object ? "}" : "]");
}

static void write_value(json_writer *writer, jinja_value value)
{
    jinja_job *job = writer->job;
    rn_jinja_enter(job);

    if (value.kind == JINJA_STRING) {
        write_string(writer, value.text);
    } else if (jinja_is_list_or_tuple(value)) {
        write_members(writer, value.list, false);
    } else if (value.kind == JINJA_DICT) {
        jinja_list pairs = rn_jinja_dict_items(job, value.dict);
        write_members(writer, writer->sorts_keys ? rn_jinja_sort(job, pairs, pairs, false) : pairs,
                      true);
    } else {
        rn_jinja_append(job, &writer->text, scalar_text(job, value));
    }
    rn_jinja_leave(job);
}

jinja_value rn_jinja_to_json(jinja_job *job, const jinja_call *call)
{
    jinja_value indent = call->values[1];
    jinja_value separators = call->values[2];
    json_writer writer = {
        .job = job,
        .text = jinja_text_of(""),
        .is_ascii = rn_jinja_is_true(call->values[0]),
        .sorts_keys = rn_jinja_is_true(call->values[3]),
        .has_lines = jinja_is_given(indent),
        .item_separator = jinja_text_of(jinja_is_given(indent) ? "," : ", "),
        .key_separator = jinja_text_of(": "),
    };

    if (writer.has_lines) {
        writer.indent = rn_jinja_indentation(job, indent);
    }
    if (jinja_is_given(separators)) {
        jinja_list pair = rn_jinja_items(job, separators);
        if (pair.count != 2) {
            rn_jinja_mismatch(job, separators, "two separators");
        }
        writer.item_separator = rn_jinja_as_text(job, pair.items[0]);
        writer.key_separator = rn_jinja_as_text(job, pair.items[1]);
    }

    write_value(&writer, call->self);
    return jinja_string(writer.text);
}
