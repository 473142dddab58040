/*
 * Scoring a table: CSV or JSON Lines go in, and a row of the model's results comes out for each
 * row. docs/tables.md has the rules. These functions are in the library runnel-pipeline.
 *
 * A scorer reads one table, in pieces of any size, and its memory does not grow with the rows. One
 * thread uses it at a time, and each thread that runs a shared model has its own.
 */
#ifndef RUNNEL_TABLE_H
#define RUNNEL_TABLE_H

#include "runnel/card.h"
#include "runnel/session.h"

typedef struct rn_table_scorer rn_table_scorer;

typedef enum rn_table_format {
    RN_TABLE_AS_INPUT = 0, /* JSON Lines for JSON Lines, and else CSV */
    RN_TABLE_CSV = 1,
    RN_TABLE_TSV = 2,
    RN_TABLE_JSON_LINES = 3,
} rn_table_format;

/* Zero is the default of every field. */
typedef struct rn_table_options {
    rn_table_section table; /* each setting that is given wins over the card's */
    rn_table_format format; /* of the results; the table's own is told from its start */
    const char *output;     /* the one output of the model to write; NULL for all */
    uint64_t reserved[4];
} rn_table_options;

/*
 * The model must outlive the scorer. `card` and `options` need not, and may be NULL. On failure
 * `scorer` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_table_scorer_create(const rn_card *card, const rn_model *model,
                                                      const rn_table_options *options,
                                                      rn_table_scorer **scorer);

/* NULL is allowed. */
RN_API void rn_table_scorer_free(rn_table_scorer *scorer);

/*
 * Push takes the table's next bytes, and finish ends it. Each gives the lines of results that are
 * ready, which may be none. They are UTF-8, and valid until the next call. Joined up, they do not
 * depend on how the table was divided among pushes.
 *
 * A fault in the table is RN_BAD_INPUT, and its message names the line. After a failure or a
 * finish, both refuse to go on.
 */
RN_API RN_MUST_CHECK rn_status rn_table_scorer_push(rn_table_scorer *scorer, const void *bytes,
                                                    size_t size, rn_string *results);
RN_API RN_MUST_CHECK rn_status rn_table_scorer_finish(rn_table_scorer *scorer, rn_string *results);

/* What a user should be told of a table. Later releases add fields at the end. */
typedef struct rn_table_summary {
    size_t rows;        /* that have been scored */
    size_t nan_rows;    /* of those, the ones with a result that is NaN */
    size_t empty_rows;  /* that lay between rows, and got no results */
    bool goes_by_order; /* the columns were taken as they stand, since nothing names them */
} rn_table_summary;

/* It is kept up to date, and is valid as long as the scorer. */
RN_API const rn_table_summary *rn_table_scorer_summary(const rn_table_scorer *scorer);

/* The scorer's own session, for its threads, its seed, its time limit and cancelling. */
RN_API rn_session *rn_table_scorer_session(rn_table_scorer *scorer);

#endif
