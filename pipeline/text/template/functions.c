/* The global functions: Jinja's own, and the two that transformers adds. */
#include "loaders/os/date.h"
#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/print.h"

enum {
    MAX_RANGE = 100000, /* as in Jinja's sandbox */
    MAX_DATE_BYTES = 512,
    STEPS_OF_A_DATE = 256,
};

static jinja_value range(jinja_job *job, const jinja_call *call)
{
    bool has_start = call->values[1].kind != JINJA_ABSENT;
    int64_t start = has_start ? rn_jinja_as_integer(job, call->values[0]) : 0;
    int64_t stop = rn_jinja_as_integer(job, call->values[has_start]);
    int64_t step =
        call->values[2].kind != JINJA_ABSENT ? rn_jinja_as_integer(job, call->values[2]) : 1;
    if (step == 0) {
        JINJA_REFUSE(job, "a range's step cannot be 0");
    }

    int64_t distance = 0;
    if (__builtin_sub_overflow(stop, start, &distance) || distance == INT64_MIN) {
        JINJA_LACK(job, "integers of over 64 bits");
    }

    jinja_range numbers = jinja_range_between(start, stop, step);
    if (numbers.count > MAX_RANGE) {
        rn_jinja_fail(job, RN_LIMIT, "a range is past the limit of %d numbers", MAX_RANGE);
    }
    return (jinja_value){JINJA_RANGE, .range = numbers};
}

static void add_pairs(jinja_job *job, jinja_dict *dict, jinja_value source)
{
    if (source.kind == JINJA_DICT) {
        rn_jinja_dict_update(job, dict, source.dict);
        return;
    }

    jinja_list pairs = rn_jinja_items(job, source);
    for (size_t i = 0; i < pairs.count; i++) {
        jinja_list pair = rn_jinja_items(job, pairs.items[i]);
        if (pair.count != 2) {
            rn_jinja_mismatch(job, pairs.items[i], "a key and a value");
        }
        rn_jinja_dict_set(job, dict, pair.items[0], pair.items[1]);
    }
}

/* A dict or a namespace. */
static jinja_value make_mapping(jinja_job *job, const jinja_call *call)
{
    if (call->count > 1) {
        JINJA_REFUSE(job, "\"%s\" takes only one argument without a name", call->builtin->name);
    }

    jinja_dict *dict = JINJA_NEW(job, jinja_dict);
    if (call->count == 1) {
        add_pairs(job, dict, call->values[0]);
    }
    rn_jinja_dict_update(job, dict, call->keywords);
    return (jinja_value){call->builtin->variant, .dict = dict};
}

static jinja_value raise_exception(jinja_job *job, const jinja_call *call)
{
    jinja_text message = rn_jinja_str(job, call->values[0]);
    job->line = 0;
    JINJA_REFUSE(job, "the chat template refuses the conversation: %.*s", (int)message.length,
                 message.bytes);
}

/* Python fills in a few codes itself, and leaves these to the C library. */
static void check_date_codes(jinja_job *job, const char *format)
{
    for (const char *code = strchr(format, '%'); code != NULL; code = strchr(code + 1, '%')) {
        code += code[1] == '-' ? 2 : 1;
        if (*code == '\0' || strchr(RN_DATE_CODES, *code) == NULL) {
            JINJA_LACK(job, "a code in the date \"%s\"", format);
        }
    }
}

/* In the local time zone, with English names. */
static jinja_value strftime_now(jinja_job *job, const jinja_call *call)
{
    const char *format = rn_jinja_terminated(job, rn_jinja_as_text(job, call->values[0]));
    char *date = rn_jinja_allocate(job, MAX_DATE_BYTES, 1);
    rn_jinja_spend(job, STEPS_OF_A_DATE);
    check_date_codes(job, format);

    size_t length = rn_format_now(date, MAX_DATE_BYTES, format);
    if (length == 0 && *format != '\0') {
        JINJA_LACK(job, "dates of %d bytes or more", MAX_DATE_BYTES);
    }
    return jinja_string((jinja_text){date, length, NULL});
}

const jinja_builtin rn_jinja_functions[] = {
    {"dict", make_mapping, .takes_any = true, .variant = JINJA_DICT},
    {"namespace", make_mapping, .takes_any = true, .variant = JINJA_NAMESPACE},
    {"raise_exception", raise_exception, {"message"}, .required = 1},
    {"range", range, {"start", "stop", "step"}, .required = 1},
    {"strftime_now", strftime_now, {"format"}, .required = 1},

    /* Jinja has these too, so a template must not find them undefined. */
    {.name = "cycler"},
    {.name = "joiner"},
    {.name = "lipsum"},
    {0},
};
