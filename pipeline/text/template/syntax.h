/* A template as a tree. It borrows the source's text, and lives as long as the job. */
#ifndef RN_TEMPLATE_SYNTAX_H
#define RN_TEMPLATE_SYNTAX_H

#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/operators.h"

typedef enum {
    EXPRESSION_CONSTANT,    /* value */
    EXPRESSION_VARIABLE,    /* name */
    EXPRESSION_LIST,        /* [items] */
    EXPRESSION_TUPLE,       /* (items) */
    EXPRESSION_DICT,        /* {items}, in which keys and values alternate */
    EXPRESSION_ATTRIBUTE,   /* subject.name */
    EXPRESSION_ITEM,        /* subject[other] */
    EXPRESSION_SLICE,       /* subject[items], of which there are three */
    EXPRESSION_CALL,        /* subject(items) */
    EXPRESSION_FILTER,      /* subject | name(items) */
    EXPRESSION_TEST,        /* subject is name(items) */
    EXPRESSION_SIGN,        /* subject times value, which is 1 or -1 */
    EXPRESSION_NOT,         /* not subject */
    EXPRESSION_AND,         /* subject and other */
    EXPRESSION_OR,          /* subject or other */
    EXPRESSION_OPERATION,   /* subject, then items that each have an operation and `other` */
    EXPRESSION_COMPARISON,  /* the same, as in `a < b < c` */
    EXPRESSION_CONDITIONAL, /* subject if condition else other */
} jinja_expression_kind;

typedef struct jinja_expression jinja_expression;

struct jinja_expression {
    jinja_expression_kind kind;
    int line;
    jinja_operator operation;
    jinja_value value;
    jinja_text name;
    const jinja_builtin *builtin; /* of a filter or a test; NULL if Runnel lacks it */
    jinja_expression *subject;
    jinja_expression *other;
    jinja_expression *condition;
    jinja_expression *items;

    /* As one of another's items. */
    jinja_expression *next;
    jinja_text keyword; /* empty for an argument that goes by position */
    int stars;          /* 1 for an argument such as `*list`, and 2 for `**dict` */
};

typedef enum {
    STATEMENT_OUTPUT,  /* value */
    STATEMENT_IF,      /* if condition: body; else otherwise, which is an IF for an elif */
    STATEMENT_FOR,     /* for target in value if condition: body; else otherwise */
    STATEMENT_SET,     /* set target = value */
    STATEMENT_CAPTURE, /* body's text through the filters in value, to target or else the output */
    STATEMENT_SCOPE,   /* body, after the tuple in target is set to that in value, if any */
    STATEMENT_MACRO,   /* macro target(the items of value): body. `other` is an item's default */
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
} jinja_statement_kind;

typedef struct jinja_statement jinja_statement;

struct jinja_statement {
    jinja_statement_kind kind;
    int line;
    jinja_expression *target;
    jinja_expression *value;
    jinja_expression *condition;
    jinja_statement *body;
    jinja_statement *otherwise;
    jinja_statement *next;
};

/* The variable that a block's filters read. No template can spell its name. */
#define JINJA_CAPTURED "the block's text"

/* Reads a template as Jinja does with trim_blocks, lstrip_blocks and loop controls. */
const jinja_statement *rn_jinja_parse(jinja_job *job, jinja_text source);

#endif
