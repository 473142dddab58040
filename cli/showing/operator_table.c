/* Lays out the report on the operators as a table. */
#include "cli/showing/operator_table.h"

#include "cli/base/memory.h"
#include "cli/base/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_MEMBERS = 8
};

/* Families of dtypes, which the table names in place of their members. */
static const struct {
    const char *name;
    const char *members[MOST_MEMBERS + 1];
} families[] = {
    {"floats", {"float16", "bfloat16", "float32", "float64"}},
    {"integers", {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}},
    {"float8s", {"float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz"}},
    {"packed", {"int2", "uint2", "int4", "uint4", "float4e2m1"}},
    {"float6s", {"float6e2m3", "float6e3m2"}},
};

static cJSON *find_string(const cJSON *array, const char *string)
{
    cJSON *item = array->child;
    while (item && strcmp(item->valuestring, string) != 0) {
        item = item->next;
    }
    return item;
}

/* Takes the members out of `dtypes` if all of them are there. */
static bool take_family(cJSON *dtypes, const char *const *members)
{
    for (const char *const *member = members; *member; member++) {
        TRY(find_string(dtypes, *member));
    }
    for (const char *const *member = members; *member; member++) {
        cJSON_Delete(cJSON_DetachItemViaPointer(dtypes, find_string(dtypes, *member)));
    }
    return true;
}

/* Frees `list`. */
static char *with_word(char *list, const char *word)
{
    char *longer = format_string("%s%s%s", list, *list ? " " : "", word);
    free(list);
    return longer;
}

/* `dtypes` is NULL for an operator without inputs. */
static void add_dtypes(text_table *rows, cJSON *dtypes)
{
    char *list = format_string("%s", dtypes ? "" : "-");

    for (size_t i = 0; dtypes && i < sizeof families / sizeof *families; i++) {
        if (take_family(dtypes, families[i].members)) {
            list = with_word(list, families[i].name);
        }
    }

    const cJSON *dtype = NULL;
    cJSON_ArrayForEach (dtype, dtypes) {
        list = with_word(list, dtype->valuestring);
    }
    table_add(rows, list);
    free(list);
}

static void add_operator(text_table *rows, const cJSON *op)
{
    const char *domain = json_string(op, "domain");
    const cJSON *first_opset = json_member(op, "opsets")->child;
    char *name = format_string("%s%s%s", domain, *domain ? "." : "", json_string(op, "name"));
    char *opsets = format_string("%d-%d", first_opset->valueint, first_opset->next->valueint);

    table_add(rows, name);
    table_add(rows, opsets);
    add_dtypes(rows, json_member(op, "inputs")->child);

    free(name);
    free(opsets);
}

static int by_name(const void *left, const void *right)
{
    const cJSON *one = *(const cJSON *const *)left;
    const cJSON *other = *(const cJSON *const *)right;

    int order = strcmp(json_string(one, "domain"), json_string(other, "domain"));
    return order != 0 ? order : strcasecmp(json_string(one, "name"), json_string(other, "name"));
}

static void add_operators(text_table *rows, const cJSON *operators)
{
    const cJSON **sorted = allocate_array((size_t)cJSON_GetArraySize(operators), sizeof *sorted);
    size_t count = 0;
    for (const cJSON *op = operators->child; op; op = op->next) {
        sorted[count++] = op;
    }
    qsort(sorted, count, sizeof *sorted, by_name);

    for (size_t i = 0; i < count; i++) {
        add_operator(rows, sorted[i]);
    }
    free(sorted);
}

void operator_table_print(const cJSON *operators)
{
    text_table rows = {.alignment = "lrl"};
    table_add(&rows, "operator");
    table_add(&rows, "opsets");
    table_add(&rows, "dtypes of the first input");
    add_operators(&rows, operators);
    table_finish(&rows);

    putchar('\n');
    for (size_t i = 0; i < sizeof families / sizeof *families; i++) {
        printf("  %s:", families[i].name);
        for (const char *const *member = families[i].members; *member; member++) {
            printf(" %s", *member);
        }
        putchar('\n');
    }
}
