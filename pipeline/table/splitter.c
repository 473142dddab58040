/* Drives libcsv a line at a time, so that messages can name the line. */
#include "pipeline/table/splitter.h"

enum {
    LENIENT = CSV_REPALL_NL | CSV_EMPTY_IS_NULL,

    /* Otherwise a stray quote would join the rows up to the next one into a cell. */
    STRICT = LENIENT | CSV_STRICT,

    /* libcsv's buffer grows by this much at a time. */
    BLOCK_BYTES = 1 << 16,
};

void rn_splitter_start(csv_splitter *splitter, char separator)
{
    csv_free(&splitter->parser);
    csv_init(&splitter->parser, STRICT);
    csv_set_delim(&splitter->parser, (unsigned char)separator);
    csv_set_blk_size(&splitter->parser, BLOCK_BYTES);
    splitter->has_whole_row = true;
}

void rn_splitter_release(csv_splitter *splitter)
{
    csv_free(&splitter->parser);
    rn_cells_release(&splitter->row);
}

/* `bytes` is NULL for a cell that has neither text nor quotes. */
static void add_cell(void *bytes, size_t length, void *context)
{
    csv_splitter *splitter = context;
    if (splitter->row.count <= TABLE_MAX_COLUMNS) {
        rn_cells_add(&splitter->row,
                     (table_cell){bytes != NULL ? CELL_TEXT : CELL_EMPTY, {bytes, length}});
    }
}

static void end_row(int ending, void *context)
{
    (void)ending;
    csv_splitter *splitter = context;
    splitter->has_whole_row = true;
}

static size_t parse_as(unsigned char options, csv_splitter *splitter, rn_string text)
{
    csv_set_opts(&splitter->parser, options);
    return csv_parse(&splitter->parser, text.bytes, text.length, add_cell, end_row, splitter);
}

static rn_status parse(csv_splitter *splitter, rn_string text)
{
    for (size_t done = parse_as(STRICT, splitter, text); done < text.length;) {
        if (csv_error(&splitter->parser) != CSV_EPARSE) {
            return STATUS_FAIL_MEMORY();
        }
        if (splitter->parser.quoted) {
            return STATUS_REFUSE("line %zu: text follows the closing quote of a cell; write a "
                                 "quote within quotes twice",
                                 splitter->first_line);
        }

        /* In a cell that does not start with one, as in 5" nails, a quote is just text. */
        if (parse_as(LENIENT, splitter, (rn_string){text.bytes + done, 1}) == 0) {
            return STATUS_FAIL_MEMORY();
        }
        done++;
        done += parse_as(STRICT, splitter, (rn_string){text.bytes + done, text.length - done});
    }
    return RN_OK;
}

rn_status rn_splitter_feed(csv_splitter *splitter, rn_string line, size_t number)
{
    if (splitter->has_whole_row) {
        rn_cells_clear(&splitter->row);
        splitter->first_line = number;
        splitter->row_bytes = 0;
        splitter->has_whole_row = false;
    }

    if (splitter->row_bytes + line.length > TABLE_MAX_ROW_BYTES) {
        return STATUS_FAIL(RN_LIMIT,
                           "line %zu: a quote is still open at the limit of %d MiB for a row",
                           splitter->first_line, TABLE_MAX_ROW_MIB);
    }
    splitter->row_bytes += line.length + 1;

    STATUS_TRY(parse(splitter, line));
    STATUS_TRY(parse(splitter, string_of("\n")));
    if (splitter->row.count > TABLE_MAX_COLUMNS) {
        return STATUS_FAIL(RN_LIMIT, "line %zu is past the limit of %d columns",
                           splitter->first_line, TABLE_MAX_COLUMNS);
    }
    return rn_cells_status(&splitter->row);
}

rn_status rn_splitter_finish(const csv_splitter *splitter)
{
    if (!splitter->has_whole_row) {
        return STATUS_REFUSE("line %zu: a quote is never closed", splitter->first_line);
    }
    return RN_OK;
}
