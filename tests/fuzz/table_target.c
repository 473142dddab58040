/* Fuzzes tables. An input is CSV or JSON Lines, which a few small models score. */
#include "pipeline/table/cells.h"
#include "runnel/table.h"
#include "tests/fuzz/target.h"

#include <stdlib.h>

enum {
    MAX_PIECE = 16
};

typedef struct {
    const char *name;
    rn_dtype dtype;
    const char *shape;
} echoed_input;

/* Each model gives back its inputs. */
static const echoed_input models[][4] = {
    {{"x", RN_F32, "[rows, 2]"}},
    {{"x", RN_F64, "[3, 1]"}},
    {{"a", RN_F32, "[rows, 1]"}, {"b", RN_STRING, "[rows]"}},
    {{"a", RN_I64, "[rows]"}, {"b", RN_U8, "[rows]"}, {"c", RN_BOOL, "[rows]"}},
};

static rn_model *build(const echoed_input *inputs)
{
    rn_builder *builder = NULL;
    FUZZ_CHECK(rn_builder_create(NULL, &builder) == RN_OK);

    for (const echoed_input *input = inputs; input->name != NULL; input++) {
        const rn_wire *wire = rn_builder_input(builder, input->name, input->dtype, input->shape);
        const char name[] = {input->name[0], '2', '\0'};
        rn_builder_output(
            builder, name,
            rn_builder_apply(builder, "", "Identity", RN_WIRES(wire), RN_NO_ATTRIBUTES));
    }

    rn_model *model = NULL;
    FUZZ_CHECK(rn_builder_finish(builder, &model) == RN_OK);
    rn_builder_free(builder);
    return model;
}

static bool score(const rn_model *model, const rn_table_options *options, rn_string table,
                  size_t piece, table_buffer *all)
{
    rn_table_scorer *scorer = NULL;
    FUZZ_CHECK(rn_table_scorer_create(NULL, model, options, &scorer) == RN_OK);

    bool ok = true;
    rn_string results;
    for (size_t done = 0; ok && done < table.length; done += piece) {
        size_t size = piece < table.length - done ? piece : table.length - done;
        ok = fuzz_succeeded(rn_table_scorer_push(scorer, table.bytes + done, size, &results));
        rn_table_append(all, results.bytes, results.length);
    }
    if (ok) {
        ok = fuzz_succeeded(rn_table_scorer_finish(scorer, &results));
        rn_table_append(all, results.bytes, results.length);
    }

    rn_table_scorer_free(scorer);
    return ok;
}

static void check(const rn_model *model, rn_string table, fuzz_choices *choices)
{
    static const char *const kept[] = {"*", "b"};
    size_t keeping = fuzz_choose(choices, 3);
    rn_table_options options = {
        .table = {.kept = &kept[keeping % 2], .kept_count = keeping < 2},
        .format = (rn_table_format)fuzz_choose(choices, RN_TABLE_JSON_LINES + 1),
    };

    table_buffer whole = {0};
    table_buffer joined = {0};
    bool ok = score(model, &options, table, table.length, &whole);
    FUZZ_CHECK(score(model, &options, table, 1 + fuzz_choose(choices, MAX_PIECE), &joined) == ok);
    FUZZ_CHECK(!ok || strings_are_equal(buffer_text(&whole), buffer_text(&joined)));
    FUZZ_CHECK(rn_table_is_utf8(buffer_text(&whole)));

    free(whole.bytes);
    free(joined.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static rn_model *built[sizeof models / sizeof *models];
    fuzz_choices choices = fuzz_choices_for(bytes, size);

    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        built[i] = built[i] != NULL ? built[i] : build(models[i]);
        check(built[i], (rn_string){(const char *)bytes, size}, &choices);
    }
    return 0;
}
