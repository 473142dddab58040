/* Takes a table through its stages: lines, a batch of rows, the model, and lines of results. */
#include "runnel/table.h"

#include "pipeline/table/csv_reader.h"
#include "pipeline/table/json_reader.h"
#include "pipeline/table/lines.h"
#include "pipeline/table/results.h"

#include <stdlib.h>

struct rn_table_scorer {
    rn_session *session;
    table_line line;

    rn_table_format format; /* of the table, once its first line with any text has shown it */
    csv_reader csv;
    json_reader json;

    table_batch batch;
    table_features features;
    table_results results;
    bool has_ended;
};

static rn_status check_options(const rn_table_options *options)
{
    static const uint64_t zeros[sizeof options->reserved / sizeof *options->reserved];
    if (memcmp(options->reserved, zeros, sizeof zeros) != 0 ||
        memcmp(options->table.reserved, zeros, sizeof zeros) != 0) {
        return STATUS_REFUSE("the reserved fields of a table's options must be zeros");
    }
    if ((unsigned)options->format > RN_TABLE_JSON_LINES ||
        (unsigned)options->table.decimal > RN_DECIMAL_COMMA) {
        return STATUS_REFUSE("a table's format or decimal mark is not a known one");
    }
    return RN_OK;
}

static rn_table_section merge(rn_table_section table, const rn_table_section *card)
{
    if (table.column_count == 0) {
        table.columns = card->columns;
        table.column_count = card->column_count;
    }
    if (table.kept_count == 0) {
        table.kept = card->kept;
        table.kept_count = card->kept_count;
    }
    if (table.decimal == RN_DECIMAL_AUTO) {
        table.decimal = card->decimal;
    }
    return table;
}

static rn_status set_up(const rn_card *card, const rn_model *model, const rn_table_options *options,
                        rn_table_scorer *scorer)
{
    STATUS_TRY(check_options(options));
    rn_csv_reader_start(&scorer->csv);

    rn_table_section table = merge(options->table, rn_card_table(card));
    STATUS_TRY(rn_features_plan(model, &table, &scorer->features, &scorer->batch));
    STATUS_TRY(rn_results_plan(card, model, options, &scorer->results));
    return rn_session_create(model, &scorer->session);
}

rn_status rn_table_scorer_create(const rn_card *card, const rn_model *model,
                                 const rn_table_options *options, rn_table_scorer **scorer)
{
    if (scorer == NULL) {
        return STATUS_REFUSE("rn_table_scorer_create needs a place for the scorer");
    }
    *scorer = NULL;
    if (model == NULL) {
        return STATUS_REFUSE("rn_table_scorer_create needs a model");
    }

    rn_table_scorer *made = calloc(1, sizeof *made);
    if (made == NULL) {
        return STATUS_FAIL_MEMORY();
    }

    static const rn_table_options defaults;
    rn_status status = set_up(card, model, options != NULL ? options : &defaults, made);
    if (status != RN_OK) {
        rn_table_scorer_free(made);
        return status;
    }
    *scorer = made;
    return RN_OK;
}

void rn_table_scorer_free(rn_table_scorer *scorer)
{
    if (scorer == NULL) {
        return;
    }

    rn_session_free(scorer->session);
    free(scorer->line.text.bytes);
    rn_csv_reader_release(&scorer->csv);
    rn_json_reader_release(&scorer->json);
    rn_batch_release(&scorer->batch);
    rn_features_release(&scorer->features);
    rn_results_release(&scorer->results);
    free(scorer);
}

/* Rows that the model refuses are run again in halves, to find the one that is at fault. */
static rn_status score_rows(rn_table_scorer *scorer, row_range rows)
{
    STATUS_TRY(rn_features_read(&scorer->features, &scorer->batch, rows));

    rn_status status = rn_features_run(&scorer->features, scorer->session);
    if (status == RN_BAD_INPUT && rows.count > 1) {
        size_t half = rows.count / 2;
        STATUS_TRY(score_rows(scorer, (row_range){rows.first, half}));
        return score_rows(scorer, (row_range){rows.first + half, rows.count - half});
    }
    if (status == RN_BAD_INPUT) {
        return STATUS_REFUSE("line %zu: %s", scorer->batch.lines[rows.first], rn_last_error());
    }
    STATUS_TRY(status);

    size_t fixed_rows = scorer->features.fixed_rows;
    size_t run_count = fixed_rows > 0 ? fixed_rows : rows.count;
    STATUS_TRY(rn_results_take(&scorer->results, scorer->session, run_count));
    return rn_results_write(&scorer->results, &scorer->batch, rows);
}

static rn_status score_batch(rn_table_scorer *scorer)
{
    table_batch *batch = &scorer->batch;
    bool is_json = scorer->format == RN_TABLE_JSON_LINES;
    STATUS_TRY(is_json ? rn_json_reader_check_keys(&scorer->json, batch) : RN_OK);
    rn_features_learn_decimal(&scorer->features, batch,
                              is_json || splitter_separator(scorer->csv.chosen) == ',');

    size_t stride = scorer->features.fixed_rows > 0 ? scorer->features.fixed_rows : BATCH_MAX_ROWS;
    for (size_t first = 0; first < batch->row_count; first += stride) {
        size_t rest = batch->row_count - first;
        STATUS_TRY(score_rows(scorer, (row_range){first, rest < stride ? rest : stride}));
    }
    rn_batch_clear(batch);
    return RN_OK;
}

static rn_status choose_formats(rn_table_scorer *scorer, rn_string start)
{
    bool is_list = start.bytes[0] == '[' && (start.length == 1 || start.bytes[1] == '{');
    if (is_list) {
        return STATUS_REFUSE("the table is a JSON list; write an object on each line, without "
                             "the list around them");
    }

    scorer->format = start.bytes[0] == '{' ? RN_TABLE_JSON_LINES : RN_TABLE_CSV;
    if (scorer->results.writer.format == RN_TABLE_AS_INPUT) {
        scorer->results.writer.format = scorer->format;
    }
    return RN_OK;
}

static rn_status read_line(rn_table_scorer *scorer)
{
    table_buffer *text = &scorer->line.text;
    size_t number = scorer->line.ended_count;

    if (scorer->format == RN_TABLE_AS_INPUT) {
        rn_string start = rn_table_trim(buffer_text(text));
        if (start.length == 0) {
            return RN_OK;
        }
        STATUS_TRY(choose_formats(scorer, start));
    }

    STATUS_TRY(scorer->format == RN_TABLE_JSON_LINES
                   ? rn_json_reader_feed(&scorer->json, text->bytes, number, &scorer->batch)
                   : rn_csv_reader_feed(&scorer->csv, buffer_text(text), number, &scorer->batch));
    return rn_batch_is_full(&scorer->batch) ? score_batch(scorer) : RN_OK;
}

static rn_status read_bytes(rn_table_scorer *scorer, rn_string rest)
{
    while (rest.length > 0) {
        STATUS_TRY(rn_table_line_gather(&scorer->line, &rest));
        STATUS_TRY(scorer->line.is_whole ? read_line(scorer) : RN_OK);
    }
    return RN_OK;
}

static rn_status read_end(rn_table_scorer *scorer)
{
    /* The last line may lack its ending. */
    STATUS_TRY(read_bytes(scorer, string_of("\n")));
    STATUS_TRY(scorer->format == RN_TABLE_JSON_LINES ? RN_OK : rn_csv_reader_finish(&scorer->csv));

    if (!scorer->batch.has_had_rows) {
        return STATUS_REFUSE("the table has a header, but no rows");
    }
    return scorer->batch.row_count > 0 ? score_batch(scorer) : RN_OK;
}

static rn_status begin_call(rn_table_scorer *scorer, rn_string *results)
{
    if (scorer == NULL || results == NULL) {
        return STATUS_REFUSE("scoring a table needs a scorer, and a place for the results");
    }

    *results = string_of("");
    scorer->results.writer.text.length = 0;
    return scorer->has_ended ? STATUS_REFUSE("the scorer's table has ended or failed") : RN_OK;
}

rn_status rn_table_scorer_push(rn_table_scorer *scorer, const void *bytes, size_t size,
                               rn_string *results)
{
    STATUS_TRY(begin_call(scorer, results));

    rn_status status = bytes != NULL || size == 0 ? read_bytes(scorer, (rn_string){bytes, size})
                                                  : STATUS_REFUSE("the bytes of a table are NULL");
    scorer->has_ended = status != RN_OK;
    STATUS_TRY(status);

    *results = buffer_text(&scorer->results.writer.text);
    return RN_OK;
}

rn_status rn_table_scorer_finish(rn_table_scorer *scorer, rn_string *results)
{
    STATUS_TRY(begin_call(scorer, results));
    scorer->has_ended = true;
    STATUS_TRY(read_end(scorer));

    *results = buffer_text(&scorer->results.writer.text);
    return RN_OK;
}

const rn_table_summary *rn_table_scorer_summary(const rn_table_scorer *scorer)
{
    return &scorer->batch.summary;
}

rn_session *rn_table_scorer_session(rn_table_scorer *scorer)
{
    return scorer->session;
}
