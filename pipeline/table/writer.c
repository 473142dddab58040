/* Quotes and escapes cells for CSV and for JSON. */
#include "pipeline/table/writer.h"

#include "pipeline/table/numbers.h"

#include <stdio.h>
#include <utf8proc.h>

#define FORMULA_STARTS "=+-@"
#define WHITE_SPACE " \t\r\n"
#define NEEDS_QUOTES ",;|\"\t\r\n"
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

static bool is_json(const table_writer *writer)
{
    return writer->format == RN_TABLE_JSON_LINES;
}

static void separate(table_writer *writer)
{
    if (writer->follows_cell) {
        const char *separator = writer->format == RN_TABLE_TSV ? "\t" : ",";
        buffer_append_word(&writer->text, is_json(writer) ? ", " : separator);
    }
    writer->follows_cell = true;
}

static bool is_among(char byte, const char *set)
{
    return byte != '\0' && strchr(set, byte) != NULL;
}

/* A model's labels can be any bytes, so those that are not UTF-8 are replaced. */
static void write_characters(table_writer *writer, rn_string text)
{
    for (size_t i = 0; i < text.length;) {
        utf8proc_int32_t character = 0;
        utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)text.bytes + i,
                                                   (utf8proc_ssize_t)(text.length - i), &character);
        if (length < 1 || (character == '\0' && !is_json(writer))) {
            buffer_append_word(&writer->text, REPLACEMENT_CHARACTER);
        } else if (character == '"') {
            buffer_append_word(&writer->text, is_json(writer) ? "\\\"" : "\"\"");
        } else if (character == '\\' && is_json(writer)) {
            buffer_append_word(&writer->text, "\\\\");
        } else if (character < ' ' && is_json(writer)) {
            char escape[sizeof "\\u0000"];
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)character);
            buffer_append_word(&writer->text, escape);
        } else {
            rn_table_append(&writer->text, text.bytes + i, (size_t)length);
        }
        i += length < 1 ? 1 : (size_t)length;
    }
}

/* Whether a spreadsheet would compute the cell. Quotes do not stop it, but an apostrophe does. */
static bool is_formula(rn_string text)
{
    size_t start = 0;
    while (start < text.length && is_among(text.bytes[start], WHITE_SPACE)) {
        start++;
    }
    if (start == text.length || !is_among(text.bytes[start], FORMULA_STARTS)) {
        return false;
    }

    /* Words such as -inf are numbers to us, but not to a spreadsheet. */
    return !rn_table_is_number(text) || !is_among(text.bytes[text.length - 1], "0123456789");
}

static bool needs_quotes(rn_string text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (is_among(text.bytes[i], NEEDS_QUOTES)) {
            return true;
        }
    }
    return rn_table_trim(text).length < text.length;
}

static void write_text(table_writer *writer, rn_string text)
{
    const char *quote = is_json(writer) || needs_quotes(text) ? "\"" : "";
    buffer_append_word(&writer->text, quote);
    buffer_append_word(&writer->text, !is_json(writer) && is_formula(text) ? "'" : "");
    write_characters(writer, text);
    buffer_append_word(&writer->text, quote);
}

void rn_writer_cell(table_writer *writer, table_cell cell)
{
    separate(writer);
    if (cell.kind == CELL_TEXT) {
        write_text(writer, cell.text);
    } else if (cell.kind == CELL_LITERAL) {
        rn_table_append(&writer->text, cell.text.bytes, cell.text.length);
    } else if (is_json(writer)) {
        buffer_append_word(&writer->text, "null");
    }
}

void rn_writer_key(table_writer *writer, rn_string key)
{
    if (is_json(writer)) {
        rn_writer_cell(writer, text_cell(key));
        buffer_append_word(&writer->text, ": ");
        writer->follows_cell = false;
    }
}

void rn_writer_open(table_writer *writer, const char *bracket)
{
    if (is_json(writer)) {
        separate(writer);
        buffer_append_word(&writer->text, bracket);
        writer->follows_cell = false;
    }
}

void rn_writer_close(table_writer *writer, const char *bracket)
{
    if (is_json(writer)) {
        buffer_append_word(&writer->text, bracket);
        writer->follows_cell = true;
    }
}

void rn_writer_end_line(table_writer *writer)
{
    /* Readers skip an empty line, so one whose only cell is empty gets quotes. */
    rn_string text = buffer_text(&writer->text);
    bool is_empty = text.length == 0 || text.bytes[text.length - 1] == '\n';
    buffer_append_word(&writer->text, is_empty ? "\"\"\n" : "\n");
    writer->follows_cell = false;
}
