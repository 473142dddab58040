/* The library's reports as cJSON trees, and trees as text. The caller deletes each tree. */
#ifndef CLI_BASE_JSON_H
#define CLI_BASE_JSON_H

#include "runnel/inspect.h"
#include "runnel/stream.h"

#include <cJSON.h>
#include <stdio.h>

/* Has cJSON end the process when memory runs out, so that building a tree needs no checks. */
void json_start(void);

/* The reports that runnel/inspect.h and runnel/stream.h describe. */
bool json_operators_report(cJSON **report);
bool json_needs_report(const rn_model *model, cJSON **report);
bool json_model_report(const rn_model *model, cJSON **report);
bool json_session_report(const rn_session *session, cJSON **report);
bool json_stream_report(const rn_model *model, const rn_stream_options *options, cJSON **report);

/* A member of an object; NULL, "" or 0 when there is none. */
cJSON *json_member(const cJSON *object, const char *key);
const char *json_string(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);

/* Adds to a numeric member, which starts from 0. */
void json_accumulate(cJSON *object, const char *key, double amount);

/* Adds an empty object to the end of an array, and returns it. */
cJSON *json_append_object(cJSON *array);

/* Orders an array or an object by `weight`, heaviest first. Ties keep their order. */
void json_sort(cJSON *container, double (*weight)(const cJSON *item));

/* These write valid UTF-8, with U+FFFD for any byte that is not. */
void json_print(const cJSON *tree);
void json_write(const cJSON *tree, FILE *file);
void json_print_line(const cJSON *tree);
bool json_save(const cJSON *tree, const char *path);
char *json_quote(const char *string); /* for the caller to free */

#endif
