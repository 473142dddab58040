/* Reads sets out of PCRE2, by matching a small pattern against a text of all candidates. */
#include "ops/text/regex/unicode.h"

#include "runtime/base/lazy_library.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdio.h>
#include <string.h>

/* PCRE2 has more names than these, and takes them in any spelling. */
static const char categories[] = "C Cc Cf Co Cs L Ll Lm Lo Lt Lu M Mc Me Mn N Nd Nl No P Pc Pd Pe "
                                 "Pf Pi Po Ps S Sc Sk Sm So Z Zl Zp Zs Any";
static const char scripts[] =
    "Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak "
    "Bengali Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian "
    "Caucasian_Albanian Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot "
    "Cypro_Minoan Cyrillic Deseret Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs "
    "Elbasan Elymaic Ethiopic Georgian Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi "
    "Gurmukhi Han Hangul Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic "
    "Inherited Inscriptional_Pahlavi Inscriptional_Parthian Javanese Kaithi Kannada Katakana "
    "Kawi Kayah_Li Kharoshthi Khitan_Small_Script Khmer Khojki Khudawadi Lao Latin Lepcha Limbu "
    "Linear_A Linear_B Lisu Lycian Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen "
    "Masaram_Gondi Medefaidrin Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs "
    "Miao Modi Mongolian Mro Multani Myanmar Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa "
    "Nko Nushu Nyiakeng_Puachue_Hmong Ogham Ol_Chiki Old_Hungarian Old_Italic Old_North_Arabian "
    "Old_Permic Old_Persian Old_Sogdian Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage "
    "Osmanya Pahawh_Hmong Palmyrene Pau_Cin_Hau Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic "
    "Samaritan Saurashtra Sharada Shavian Siddham SignWriting Sinhala Sogdian Sora_Sompeng "
    "Soyombo Sundanese Syloti_Nagri Syriac Tagalog Tagbanwa Tai_Le Tai_Tham Tai_Viet Takri Tamil "
    "Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh Tirhuta Toto Ugaritic Vai Vithkuqi Wancho "
    "Warang_Citi Yezidi Yi Zanabazar_Square";

enum {
    PATTERN_CAPACITY = 64,
    BLOCK_CHARS = 2048, /* the surrogates fill one block, which PCRE2 does not take */
    LAST_CASED_PLANE_END = 0x1ffff,
};

static struct {
    __typeof__(pcre2_general_context_create_8) *general_context_create;
    __typeof__(pcre2_compile_context_create_8) *compile_context_create;
    __typeof__(pcre2_match_data_create_8) *match_data_create;
    __typeof__(pcre2_compile_8) *compile;
    __typeof__(pcre2_match_8) *match;
    __typeof__(pcre2_get_ovector_pointer_8) *get_ovector_pointer;
} pcre;

static const rn_import imports[] = {
    RN_IMPORT(pcre.general_context_create, pcre2_general_context_create_8),
    RN_IMPORT(pcre.compile_context_create, pcre2_compile_context_create_8),
    RN_IMPORT(pcre.match_data_create, pcre2_match_data_create_8),
    RN_IMPORT(pcre.compile, pcre2_compile_8),
    RN_IMPORT(pcre.match, pcre2_match_8),
    RN_IMPORT(pcre.get_ovector_pointer, pcre2_get_ovector_pointer_8),
    {0},
};

static rn_lazy_library library = {.title = "PCRE2", .name = "pcre2-8", .imports = imports};

typedef struct known_class {
    struct known_class *next;
    rn_string name;
    rn_char_set set;
} known_class;

typedef struct {
    uint32_t character;
    rn_char_set cases; /* empty until it is needed */
} cased_char;

struct rn_unicode_cache {
    pcre2_compile_context *context;
    pcre2_match_data *match;
    char block[BLOCK_CHARS * RN_MAX_CHAR_BYTES];
    known_class *classes;

    /* All characters that have another case, in order; NULL until they are needed. */
    cased_char *cased;
    size_t cased_count;
    rn_string cased_text;
};

static void *allocate_in_arena(size_t size, void *arena)
{
    return rn_arena_allocate(arena, size, 1);
}

static void leave_in_arena(void *memory, void *arena)
{
    (void)memory;
    (void)arena;
}

static rn_status require_cache(rn_unicode *unicode)
{
    if (unicode->cache != NULL) {
        return RN_OK;
    }
    RN_TRY(rn_lazy_library_require(&library));

    rn_unicode_cache *cache = RN_ARENA_NEW(unicode->arena, rn_unicode_cache, 1);
    pcre2_general_context *memory =
        pcre.general_context_create(allocate_in_arena, leave_in_arena, unicode->arena);
    if (cache == NULL || memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    cache->context = pcre.compile_context_create(memory);
    cache->match = pcre.match_data_create(1, memory);
    unicode->cache = cache;
    return cache->context != NULL && cache->match != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status compile(const rn_unicode *unicode, const char *pattern, pcre2_code **code)
{
    int error = 0;
    size_t offset = 0;
    *code = pcre.compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, PCRE2_UTF, &error, &offset,
                         unicode->cache->context);

    if (error == PCRE2_ERROR_HEAP_FAILED) {
        return RN_FAIL_MEMORY();
    }
    return *code != NULL
               ? RN_OK
               : RN_FAIL(RN_UNSUPPORTED, "it needs a later PCRE2, which knows %s", pattern);
}

/* Adds a range for each match in `text`. A match's characters must be consecutive. */
static rn_status add_matches(const rn_unicode *unicode, const pcre2_code *code, rn_string text,
                             rn_char_set *set)
{
    pcre2_match_data *match = unicode->cache->match;
    const size_t *span = pcre.get_ovector_pointer(match);

    for (size_t start = 0;; start = span[1]) {
        int result = pcre.match(code, (PCRE2_SPTR)text.bytes, text.length, start,
                                PCRE2_NO_UTF_CHECK, match, NULL);
        if (result < 0) {
            return result == PCRE2_ERROR_NOMATCH ? RN_OK : RN_FAIL_MEMORY();
        }

        rn_char_range range = {0};
        rn_char_decode(text.bytes + span[0], span[1] - span[0], &range.first);
        for (size_t at = span[1] - 1;
             !rn_char_decode(text.bytes + at, span[1] - at, &range.last);) {
            at--;
        }
        RN_TRY(rn_char_set_add(unicode->arena, set, range.first, range.last));
    }
}

/* Adds the characters up to `last` whose runs `pattern` matches. */
static rn_status scan(const rn_unicode *unicode, const char *pattern, uint32_t last,
                      rn_char_set *set)
{
    pcre2_code *code = NULL;
    RN_TRY(compile(unicode, pattern, &code));

    char *block = unicode->cache->block;
    for (uint32_t first = 0; first < last; first += BLOCK_CHARS) {
        size_t size = 0;
        for (uint32_t i = 0; first != RN_FIRST_SURROGATE && i < BLOCK_CHARS; i++) {
            size += rn_char_encode(first + i, block + size);
        }
        RN_TRY(add_matches(unicode, code, (rn_string){block, size}, set));
    }

    rn_char_set_tidy(set);
    return RN_OK;
}

static bool is_named(rn_string name, const char *word)
{
    return name.length == strlen(word) && memcmp(name.bytes, word, name.length) == 0;
}

static bool is_listed(rn_string name, const char *list)
{
    for (const char *word = list; *word != '\0'; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        if (length == name.length && memcmp(word, name.bytes, length) == 0) {
            return true;
        }
        word += length;
    }
    return false;
}

static rn_status find_class(const rn_unicode *unicode, rn_string name, rn_char_set *set)
{
    if (is_named(name, "C") || is_named(name, "Cs") || is_named(name, "Any")) {
        RN_TRY(rn_char_set_add(unicode->arena, set, RN_FIRST_SURROGATE, RN_LAST_SURROGATE));
    }

    /* PCRE2's C has the unassigned characters too, and its bare script has its extensions. */
    char pattern[PATTERN_CAPACITY];
    snprintf(pattern, sizeof pattern, "\\p{%s%.*s}++", is_listed(name, scripts) ? "sc:" : "",
             (int)name.length, name.bytes);
    return scan(unicode, is_named(name, "C") ? "[\\p{Cc}\\p{Cf}\\p{Co}]++" : pattern, RN_LAST_CHAR,
                set);
}

rn_status rn_unicode_class(rn_unicode *unicode, rn_string name, const rn_char_set **set)
{
    *set = NULL;
    if (!is_listed(name, categories) && !is_listed(name, scripts)) {
        return RN_OK;
    }
    RN_TRY(require_cache(unicode));

    for (const known_class *known = unicode->cache->classes; known != NULL; known = known->next) {
        if (known->name.length == name.length &&
            memcmp(known->name.bytes, name.bytes, name.length) == 0) {
            *set = &known->set;
            return RN_OK;
        }
    }

    known_class *found = RN_ARENA_NEW(unicode->arena, known_class, 1);
    if (found == NULL) {
        return RN_FAIL_MEMORY();
    }
    *found = (known_class){.next = unicode->cache->classes, .name = name};
    unicode->cache->classes = found;
    *set = &found->set;
    return find_class(unicode, name, &found->set);
}

static rn_status list_cased(const rn_unicode *unicode)
{
    rn_char_set all = {0};
    RN_TRY(scan(unicode, "\\p{Changes_When_Casemapped}++", LAST_CASED_PLANE_END, &all));

    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) {
        count += all.ranges[i].last - all.ranges[i].first + 1;
    }

    rn_unicode_cache *cache = unicode->cache;
    char *text = rn_arena_allocate(unicode->arena, count, RN_MAX_CHAR_BYTES);
    cache->cased = RN_ARENA_NEW(unicode->arena, cased_char, count);
    if (text == NULL || cache->cased == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t size = 0;
    for (size_t i = 0; i < all.count; i++) {
        for (uint32_t next = all.ranges[i].first; next <= all.ranges[i].last; next++) {
            cache->cased[cache->cased_count++].character = next;
            size += rn_char_encode(next, text + size);
        }
    }
    cache->cased_text = (rn_string){text, size};
    return RN_OK;
}

static rn_status find_cases(const rn_unicode *unicode, cased_char *cased)
{
    char pattern[PATTERN_CAPACITY];
    snprintf(pattern, sizeof pattern, "(?i)\\x{%x}", (unsigned)cased->character);

    pcre2_code *code = NULL;
    RN_TRY(compile(unicode, pattern, &code));
    return add_matches(unicode, code, unicode->cache->cased_text, &cased->cases);
}

/* The position of the first cased character that is not below `character`. */
static size_t find_cased(const rn_unicode_cache *cache, uint32_t character)
{
    size_t low = 0;
    for (size_t high = cache->cased_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (cache->cased[middle].character < character) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

rn_status rn_unicode_add_cases(rn_unicode *unicode, rn_char_set *set)
{
    RN_TRY(require_cache(unicode));
    rn_unicode_cache *cache = unicode->cache;
    RN_TRY(cache->cased != NULL ? RN_OK : list_cased(unicode));

    for (size_t i = 0, count = set->count; i < count; i++) {
        size_t end = find_cased(cache, set->ranges[i].last + 1);
        for (size_t next = find_cased(cache, set->ranges[i].first); next < end; next++) {
            cased_char *cased = &cache->cased[next];
            RN_TRY(cased->cases.count > 0 ? RN_OK : find_cases(unicode, cased));
            RN_TRY(rn_char_set_add_all(unicode->arena, set, &cased->cases, false));
        }
    }

    rn_char_set_tidy(set);
    return RN_OK;
}
