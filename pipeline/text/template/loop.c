/* Tests a loop's condition on each item as late as Jinja does, since the body may change it. */
#include "pipeline/text/template/loop.h"

#include "pipeline/text/template/compare.h"

struct jinja_loop {
    jinja_job *job;
    const jinja_statement *statement;
    jinja_value source; /* a range or a list */
    size_t source_count;
    size_t turns; /* that have begun */

    /* With a condition. */
    jinja_scope *test_scope;
    size_t tested;
    jinja_list accepted;

    jinja_value last_seen; /* by `changed` */
};

jinja_loop *rn_jinja_start_loop(const jinja_scope *scope, const jinja_statement *statement,
                                jinja_value source)
{
    jinja_job *job = scope->job;
    if (source.kind != JINJA_RANGE) {
        source = jinja_sequence(JINJA_LIST, rn_jinja_items(job, source));
    }

    jinja_loop *loop = JINJA_NEW(job, jinja_loop);
    loop->job = job;
    loop->statement = statement;
    loop->source = source;
    loop->source_count = rn_jinja_length(job, source);
    loop->test_scope = statement->condition != NULL ? rn_jinja_inner_scope(scope) : NULL;
    return loop;
}

static jinja_value source_at(const jinja_loop *loop, size_t index)
{
    return loop->source.kind == JINJA_RANGE ? jinja_range_at(loop->source.range, index)
                                            : loop->source.list.items[index];
}

/* How many turns the loop is known to have, after looking as far as the one of this index. */
static size_t count_turns(jinja_loop *loop, size_t index)
{
    if (loop->test_scope == NULL) {
        return loop->source_count;
    }

    while (loop->accepted.count <= index && loop->tested < loop->source_count) {
        jinja_value item = source_at(loop, loop->tested++);
        rn_jinja_assign(loop->test_scope, loop->statement->target, item);
        if (rn_jinja_is_true(rn_jinja_evaluate(loop->test_scope, loop->statement->condition))) {
            rn_jinja_push(loop->job, &loop->accepted, item);
        }
    }
    return loop->accepted.count;
}

static bool has_turn(jinja_loop *loop, size_t index)
{
    return index < count_turns(loop, index);
}

static jinja_value item_of_turn(const jinja_loop *loop, size_t index)
{
    return loop->test_scope != NULL ? loop->accepted.items[index] : source_at(loop, index);
}

bool rn_jinja_next_turn(jinja_loop *loop, jinja_value *item)
{
    if (!has_turn(loop, loop->turns)) {
        return false;
    }
    *item = item_of_turn(loop, loop->turns++);
    return true;
}

jinja_value rn_jinja_loop_attribute(jinja_loop *loop, jinja_text name)
{
    size_t index = loop->turns - 1;

    if (jinja_text_is(name, "index") || jinja_text_is(name, "index0")) {
        return jinja_integer((int64_t)index + jinja_text_is(name, "index"));
    }
    if (jinja_text_is(name, "first")) {
        return jinja_bool(index == 0);
    }
    if (jinja_text_is(name, "last")) {
        return jinja_bool(!has_turn(loop, index + 1));
    }
    if (jinja_text_is(name, "previtem") && index > 0) {
        return item_of_turn(loop, index - 1);
    }
    if (jinja_text_is(name, "nextitem") && has_turn(loop, index + 1)) {
        return item_of_turn(loop, index + 1);
    }
    if (jinja_text_is(name, "length")) {
        return jinja_integer((int64_t)count_turns(loop, SIZE_MAX));
    }
    if (jinja_text_is(name, "revindex") || jinja_text_is(name, "revindex0")) {
        size_t left = count_turns(loop, SIZE_MAX) - loop->turns;
        return jinja_integer((int64_t)left + jinja_text_is(name, "revindex"));
    }
    if (jinja_text_is(name, "depth") || jinja_text_is(name, "depth0")) {
        return jinja_integer(jinja_text_is(name, "depth"));
    }
    return (jinja_value){0};
}

static jinja_value cycle(jinja_job *job, const jinja_call *call)
{
    if (call->count == 0) {
        JINJA_REFUSE(job, "\"cycle\" needs something to cycle through");
    }
    return call->values[(call->self.loop->turns - 1) % call->count];
}

static jinja_value changed(jinja_job *job, const jinja_call *call)
{
    jinja_value seen = jinja_sequence(JINJA_TUPLE, (jinja_list){0});
    rn_jinja_push_all(job, &seen.list, (jinja_list){call->values, call->count, NULL});

    bool has_changed = !rn_jinja_equal(job, call->self.loop->last_seen, seen);
    call->self.loop->last_seen = seen;
    return jinja_bool(has_changed);
}

const jinja_builtin rn_jinja_loop_methods[] = {
    {"changed", changed, .takes_any = true},
    {"cycle", cycle, .takes_any = true},
    {0},
};
