/* Users' JSON, read with cJSON in such a way that its strings can hold a NUL. */
#ifndef LOADERS_DATA_JSON_TEXT_H
#define LOADERS_DATA_JSON_TEXT_H

#include <cJSON.h>
#include <stdbool.h>

/* In the tree's strings and keys, a NUL is two bytes that UTF-8 never has. */
bool json_text_parse(const char *text, cJSON **tree);

/* Turns those back into NULs, in place, and returns the string's length. */
size_t json_text_restore(char *string);

#endif
