/* The lists that flags fill when they are given more than once. */
#ifndef CLI_BASE_LISTS_H
#define CLI_BASE_LISTS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char **items;
    size_t count;
} word_list;

typedef struct {
    char *name; /* NULL when the word has none */
    int64_t size;
} size_setting;

typedef struct {
    size_setting *items;
    size_t count;
} setting_list;

/* The names point into `text`. `name` and `seed` are NULL when the word has none. */
typedef struct {
    char *text;
    const char *name;
    const char *y;
    const char *x;
    const char *seed;
} gradient_setting;

typedef struct {
    gradient_setting *items;
    size_t count;
} gradient_list;

/* Borrows `word`. The holder frees the list's items. */
void words_append(word_list *list, const char *word);

/* For a list whose words came from malloc. */
void words_free_owned(word_list *words);

/* Copies `name`, which may be NULL. */
void settings_add(setting_list *settings, const char *name, int64_t size);
void settings_free(setting_list *settings);

void gradients_free(gradient_list *gradients);

#endif
