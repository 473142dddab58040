/* Grows and frees lists. */
#include "cli/base/lists.h"

#include "cli/base/memory.h"

#include <stdlib.h>
#include <string.h>

void words_append(word_list *list, const char *word)
{
    list->items = grow_array(list->items, list->count, sizeof *list->items);
    list->items[list->count++] = word;
}

void words_free_owned(word_list *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free((char *)words->items[i]);
    }
    free(words->items);
}

void settings_add(setting_list *settings, const char *name, int64_t size)
{
    settings->items = grow_array(settings->items, settings->count, sizeof *settings->items);
    settings->items[settings->count++] =
        (size_setting){name ? must_exist(strdup(name)) : NULL, size};
}

void settings_free(setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        free(settings->items[i].name);
    }
    free(settings->items);
}

void gradients_free(gradient_list *gradients)
{
    for (size_t i = 0; i < gradients->count; i++) {
        free(gradients->items[i].text);
    }
    free(gradients->items);
}
