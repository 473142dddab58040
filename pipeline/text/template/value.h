/* A template's values, which behave as Python's do. Strings and lists never change. */
#ifndef RN_TEMPLATE_VALUE_H
#define RN_TEMPLATE_VALUE_H

#include "pipeline/text/template/text.h"

typedef enum {
    JINJA_ABSENT, /* an argument that was left out, which a template never sees */
    JINJA_UNDEFINED,
    JINJA_NONE,
    JINJA_BOOL,
    JINJA_INTEGER,
    JINJA_FLOAT,
    JINJA_STRING,
    JINJA_LIST,
    JINJA_TUPLE,
    JINJA_VIEW, /* of a dict's keys, values or items */
    JINJA_RANGE,
    JINJA_GENERATOR,
    JINJA_DICT,
    JINJA_NAMESPACE,
    JINJA_LOOP,
    JINJA_MACRO,
    JINJA_FUNCTION,
    JINJA_METHOD, /* one that was named without being called */
} jinja_kind;

typedef struct jinja_value jinja_value;
typedef struct jinja_dict jinja_dict;

/* All zeros is empty. */
typedef struct {
    const jinja_value *items;
    size_t count;
    jinja_room *room;
} jinja_list;

typedef struct {
    int64_t start;
    int64_t step;
    size_t count;
} jinja_range;

/* What filters such as `map` give. It is always true, has no length, and is empty once read. */
typedef struct {
    jinja_list unread;
    bool is_partly_read;
} jinja_generator;

struct jinja_value {
    jinja_kind kind;
    bool is_markup; /* a string from `safe` or `escape`: what is added to it gets escaped */
    union {
        int64_t integer; /* also of a bool */
        double real;
        jinja_text text; /* also the name of what is undefined */
        jinja_list list; /* also of a tuple or a view */
        jinja_range range;
        jinja_generator *generator;
        jinja_dict *dict; /* also of a namespace */
        struct jinja_loop *loop;
        const struct jinja_macro *macro;
        const struct jinja_builtin *builtin;
    };
};

static inline jinja_value jinja_undefined(jinja_text name)
{
    return (jinja_value){JINJA_UNDEFINED, .text = name};
}

static inline jinja_value jinja_none(void)
{
    return (jinja_value){.kind = JINJA_NONE};
}

static inline jinja_value jinja_bool(bool truth)
{
    return (jinja_value){JINJA_BOOL, .integer = truth};
}

static inline jinja_value jinja_integer(int64_t integer)
{
    return (jinja_value){JINJA_INTEGER, .integer = integer};
}

static inline jinja_value jinja_float(double real)
{
    return (jinja_value){JINJA_FLOAT, .real = real};
}

static inline jinja_value jinja_string(jinja_text text)
{
    return (jinja_value){JINJA_STRING, .text = text};
}

static inline jinja_value jinja_word(const char *word)
{
    return jinja_string(jinja_text_of(word));
}

/* A list, a tuple or a view. */
static inline jinja_value jinja_sequence(jinja_kind kind, jinja_list list)
{
    return (jinja_value){kind, .list = list};
}

static inline bool jinja_is_whole(jinja_value value)
{
    return value.kind == JINJA_BOOL || value.kind == JINJA_INTEGER;
}

static inline bool jinja_is_number(jinja_value value)
{
    return jinja_is_whole(value) || value.kind == JINJA_FLOAT;
}

static inline bool jinja_is_list_or_tuple(jinja_value value)
{
    return value.kind == JINJA_LIST || value.kind == JINJA_TUPLE;
}

/* Whether an optional argument is neither left out nor none. */
static inline bool jinja_is_given(jinja_value value)
{
    return value.kind != JINJA_ABSENT && value.kind != JINJA_NONE;
}

static inline double jinja_real_of(jinja_value number)
{
    return number.kind == JINJA_FLOAT ? number.real : (double)number.integer;
}

/* Such as "a string". */
const char *rn_jinja_kind_name(jinja_value value);

/* Fails because the value is not what is `needed`, such as "a string". */
_Noreturn void rn_jinja_mismatch(jinja_job *job, jinja_value value, const char *needed);

/* These fail for a value of another kind. */
jinja_text rn_jinja_as_text(jinja_job *job, jinja_value value);
int64_t rn_jinja_as_integer(jinja_job *job, jinja_value value);

bool rn_jinja_is_true(jinja_value value);
size_t rn_jinja_length(jinja_job *job, jinja_value value);

void rn_jinja_push(jinja_job *job, jinja_list *list, jinja_value item);
void rn_jinja_push_all(jinja_job *job, jinja_list *list, jinja_list more);
jinja_value rn_jinja_pair(jinja_job *job, jinja_value first, jinja_value second);
jinja_value rn_jinja_generator(jinja_job *job, jinja_list items);

/* All that a loop over the value would visit. */
jinja_list rn_jinja_items(jinja_job *job, jinja_value value);

/* Notes that Python would have left some items unread, if this is a generator. */
static inline void jinja_stop_reading(jinja_value value)
{
    if (value.kind == JINJA_GENERATOR) {
        value.generator->is_partly_read = true;
    }
}

/* The step is not 0, and the distance from start to stop fits its type. */
static inline jinja_range jinja_range_between(int64_t start, int64_t stop, int64_t step)
{
    bool is_empty = step > 0 ? start >= stop : start <= stop;
    int64_t count = is_empty ? 0 : (stop - start - (step > 0 ? 1 : -1)) / step + 1;
    return (jinja_range){start, step, (size_t)count};
}

static inline jinja_value jinja_range_at(jinja_range range, size_t index)
{
    return jinja_integer(range.start + (int64_t)index * range.step);
}

#endif
