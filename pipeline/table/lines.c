/* Splits bytes into lines, and refuses those that are not text. */
#include "pipeline/table/lines.h"

#include "pipeline/table/cells.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void advance(rn_string *rest, size_t count)
{
    rest->bytes += count;
    rest->length -= count;
}

static bool begins_with(const table_buffer *text, const char *start)
{
    return strncmp(text->bytes, start, strlen(start)) == 0;
}

static rn_status end_line(table_line *line)
{
    table_buffer *text = &line->text;
    line->is_whole = true;
    line->ended_count++;

    if (begins_with(text, "\xff\xfe") || begins_with(text, "\xfe\xff")) {
        return STATUS_REFUSE("the table is in UTF-16; save it as UTF-8");
    }
    if (strlen(text->bytes) < text->length) {
        return STATUS_REFUSE("line %zu holds a NUL, so this is not UTF-8 text; save the table as "
                             "CSV in UTF-8",
                             line->ended_count);
    }

    if (begins_with(text, BYTE_ORDER_MARK)) {
        text->length -= strlen(BYTE_ORDER_MARK);
        memmove(text->bytes, text->bytes + strlen(BYTE_ORDER_MARK), text->length + 1);
    }
    return RN_OK;
}

rn_status rn_table_line_gather(table_line *line, rn_string *rest)
{
    if (line->is_whole) {
        line->text.length = 0;
        line->is_whole = false;
    }
    if (line->follows_return && rest->length > 0) {
        advance(rest, rest->bytes[0] == '\n');
        line->follows_return = false;
    }

    size_t length = 0;
    while (length < rest->length && rest->bytes[length] != '\n' && rest->bytes[length] != '\r') {
        length++;
    }
    if (length > TABLE_MAX_ROW_BYTES - line->text.length) {
        return STATUS_FAIL(RN_LIMIT, "line %zu is past the limit of %d MiB for a row",
                           line->ended_count + 1, TABLE_MAX_ROW_MIB);
    }

    rn_table_append(&line->text, rest->bytes, length);
    STATUS_TRY(buffer_status(&line->text));
    advance(rest, length);
    if (rest->length == 0) {
        return RN_OK;
    }

    line->follows_return = rest->bytes[0] == '\r';
    advance(rest, 1);
    return end_line(line);
}
