/* What the files for Windows write themselves, where other systems have it in their C library. */
#include "loaders/data/os/input.h"
#include "loaders/os/date.h"
#include "loaders/os/files.h"
#include "runnel/runnel.h"
#include "runtime/os/bytes.h"
#include "runtime/os/clock.h"
#include "runtime/os/draft.h"
#include "runtime/os/library.h"
#include "runtime/os/numbers.h"
#include "runtime/os/pages.h"
#include "runtime/os/path.h"
#include "runtime/os/thread.h"
#include "runtime/os/wait.h"
#include "runtime/os/windows/system.h"
#include "tests/support/harness.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char *find_plainly(const char *bytes, size_t size, const char *part, size_t part_size)
{
    for (size_t at = 0; at + part_size <= size; at++) {
        if (memcmp(bytes + at, part, part_size) == 0) {
            return bytes + at;
        }
    }
    return NULL;
}

/* Few letters make parts that are periodic, and that nearly match. */
static void a_search_finds_the_first_occurrence(void)
{
    size_t wrong = 0;
    size_t found = 0;
    for (int trial = 0; trial < 200000; trial++) {
        char text[64];
        int64_t letters = test_random_int(1, 3);
        for (size_t i = 0; i < sizeof text; i++) {
            text[i] = (char)(0x7E + test_random_int(1, letters));
        }

        size_t part_size = (size_t)test_random_int(0, 10);
        size_t size = (size_t)test_random_int(0, 50);
        const char *expected = find_plainly(text, size, text + 52, part_size);
        wrong += rn_bytes_find(text, size, text + 52, part_size) != expected;
        found += expected != NULL;
    }
    CU_ASSERT_EQUAL(wrong, 0);
    CU_ASSERT(found > 50000 && found < 150000);
}

static const char *printed(const char *format, ...)
{
    static char text[64];
    va_list values;
    va_start(values, format);
    rn_c_vsnprintf(text, sizeof text, format, values);
    va_end(values);
    return text;
}

static void numbers_ignore_the_hosts_locale_and_leave_it(void)
{
    REQUIRE(setlocale(LC_ALL, "German_Germany.1252") != NULL);

    CU_ASSERT_STRING_EQUAL(printed("%g %g %zu", 1.5, 1e-7, (size_t)1 << 40),
                           "1.5 1e-07 1099511627776");
    CU_ASSERT_EQUAL(rn_c_strtod("2.25", NULL), 2.25);
    CU_ASSERT_STRING_EQUAL(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
}

static void every_code_of_a_date_gives_text(void)
{
    char text[64];
    for (const char *code = RN_DATE_CODES; *code != '\0'; code++) {
        CU_ASSERT(rn_format_now(text, sizeof text, (char[]){'%', *code, '\0'}) > 0);
        CU_ASSERT(rn_format_now(text, sizeof text, (char[]){'%', '-', *code, '\0'}) > 0);
    }
    CU_ASSERT_EQUAL(rn_format_now(text, 4, "%Y"), 0);

    /* With the seconds in the same text, midnight cannot come between the two. */
    REQUIRE(rn_format_now(text, sizeof text, "%s %d/%-m/%Y %k%%") > 0);
    time_t then = strtoll(text, NULL, 10);
    const struct tm *parts = localtime(&then);
    CU_ASSERT_STRING_EQUAL(text, printed("%lld %02d/%d/%d %2d%%", then, parts->tm_mday,
                                         parts->tm_mon + 1, parts->tm_year + 1900, parts->tm_hour));
}

/* The values are glibc's. */
static void random_numbers_are_those_of_posix(void)
{
    unsigned short state[] = {0x330E, 1, 0};
    CU_ASSERT_EQUAL(erand48(state), 0.041630344771878214);
    CU_ASSERT_EQUAL(nrand48(state), 976015093);
}

static void a_path_that_leaves_its_folder_is_told_apart(void)
{
    const char *leaving[] = {"/a", "\\a", "C:a", "C:\\a", "..\\a", "a/../b", "a\\..", "a:stream"};
    for (size_t i = 0; i < sizeof leaving / sizeof *leaving; i++) {
        CU_ASSERT(rn_path_is_absolute_or_climbs(leaving[i]));
    }
    CU_ASSERT_FALSE(rn_path_is_absolute_or_climbs("a\\b..c/..d"));

    CU_ASSERT(rn_path_is_within("C:/a", "C:/") && rn_path_is_within("C:/a/b", "C:/a"));
    CU_ASSERT_FALSE(rn_path_is_within("C:/ab", "C:/a"));
    CU_ASSERT_STRING_EQUAL(rn_path_last_part("C:a"), "a");
    CU_ASSERT_STRING_EQUAL(rn_path_last_part("a/b\\c"), "c");
}

static void all_names_of_a_folder_resolve_alike(void)
{
    char one[RN_PATH_CAPACITY];
    char other[RN_PATH_CAPACITY];
    REQUIRE(rn_path_resolve("c:\\windows\\system32\\..", one));
    REQUIRE(rn_path_resolve_parent("C:/windows/system32", other));
    CU_ASSERT_STRING_EQUAL(one, other);
    CU_ASSERT_EQUAL(_stricmp(one, "C:/windows"), 0);

    CU_ASSERT(!rn_path_resolve("C:/nowhere", one) && errno == ENOENT);
    CU_ASSERT(!rn_path_resolve("\xff", one) && errno == EILSEQ);
    CU_ASSERT_EQUAL(rn_path_target("NUL"), PATH_TO_OTHER);
}

static void evicted_pages_can_be_written_again(void)
{
    size_t size = 4 * rn_page_size();
    char *pages = rn_pages_allocate(size);
    REQUIRE(pages != NULL);

    memset(pages, 1, size);
    rn_pages_advise(pages + rn_page_size(), rn_page_size(), RN_PAGES_EVICT);
    pages[rn_page_size()] = 2;
    CU_ASSERT(pages[0] == 1 && pages[rn_page_size()] == 2 && pages[size - 1] == 1);
    rn_pages_free(pages, size);
}

enum {
    TURNS = 1000
};

static void take_turns(atomic_uint *turn, unsigned first)
{
    for (unsigned mine = first; mine < TURNS; mine += 2) {
        for (unsigned seen = 0; (seen = atomic_load(turn)) != mine;) {
            rn_wait_while(turn, seen);
        }
        atomic_store(turn, mine + 1);
        rn_wake_one(turn);
    }
}

static void take_odd_turns(void *turn)
{
    take_turns(turn, 1);
}

static void threads_wake_each_other(void)
{
    atomic_uint turn = 0;
    rn_thread thread = {.run = take_odd_turns, .argument = &turn};
    int64_t start = rn_clock_ns();
    REQUIRE(rn_thread_start(&thread));

    take_turns(&turn, 0);
    rn_thread_join(&thread);
    CU_ASSERT_EQUAL(atomic_load(&turn), TURNS);
    CU_ASSERT(rn_clock_ns() > start);
}

static void write_nothing_then_a_byte_then_interrupt(void *pipe)
{
    const int64_t pause = 100 * 1000 * 1000;
    DWORD count = 0;

    rn_sleep_ns(pause);
    WriteFile(pipe, "", 0, &count, NULL);
    rn_sleep_ns(pause);
    WriteFile(pipe, "x", 1, &count, NULL);
    rn_sleep_ns(pause);
    inputs_interrupt();
}

static void a_read_from_a_pipe_waits_for_a_byte_or_an_interrupt(void)
{
    HANDLE reading = NULL;
    rn_thread writer = {.run = write_nothing_then_a_byte_then_interrupt};
    REQUIRE(CreatePipe(&reading, &writer.argument, NULL, 0) && rn_thread_start(&writer));

    char bytes[8];
    input_file input = {.handle = (intptr_t)reading, .is_open = true, .is_pipe = true};
    CU_ASSERT_EQUAL(input_read_next(input, bytes, sizeof bytes), 1);
    CU_ASSERT_EQUAL(input_read_next(input, bytes, sizeof bytes), 0);
    CU_ASSERT(inputs_are_interrupted());

    rn_thread_join(&writer);
    input_close(input);
    CloseHandle(writer.argument);
}

static void a_missing_library_is_named(void)
{
    CU_ASSERT_PTR_NULL(rn_library_open("absent", 3));
    CU_ASSERT_PTR_NOT_NULL(strstr(rn_library_error(), "absent-3.dll"));

    size_t (*length_of)(const char *text) = NULL;
    void *runtime = rn_library_open("ucrtbase", 0);
    REQUIRE(runtime != NULL && rn_library_find(runtime, "strlen", &length_of));
    CU_ASSERT_EQUAL(length_of("four"), 4);
}

static rn_cache_use use_of(const rn_options *options)
{
    rn_model *model = NULL;
    REQUIRE_OK(rn_model_load("models/vad/vad.onnx", options, &model));
    rn_cache_use use = rn_model_cache_use(model);
    rn_model_free(model);
    return use;
}

static void a_cache_is_written_and_hit_and_loses_only_dead_drafts(void)
{
    char folder[RN_PATH_CAPACITY / 2];
    char drafts[RN_PATH_CAPACITY];
    snprintf(folder, sizeof folder, "%s\\%lld\\声", getenv("TEMP"), (long long)rn_file_time_now());
    snprintf(drafts, sizeof drafts, "%s/drafts", folder);

    rn_file_draft living;
    rn_file_draft dead;
    REQUIRE(rn_file_draft_open(drafts, &living) && rn_file_draft_open(drafts, &dead));
    rn_file_close(dead.file);

    rn_options *options = NULL;
    REQUIRE_OK(rn_options_create(&options));
    REQUIRE_OK(rn_options_set_cache_folder(options, folder));
    CU_ASSERT_EQUAL(use_of(options), RN_CACHE_WRITTEN);
    CU_ASSERT_EQUAL(use_of(options), RN_CACHE_HIT);
    rn_options_free(options);

    CU_ASSERT(rn_path_is_listed(living.path) && !rn_path_is_listed(dead.path));
    rn_file_draft_abandon(&living);
}

const test_case test_cases[] = {
    TEST(a_search_finds_the_first_occurrence),
    TEST(numbers_ignore_the_hosts_locale_and_leave_it),
    TEST(every_code_of_a_date_gives_text),
    TEST(random_numbers_are_those_of_posix),
    TEST(a_path_that_leaves_its_folder_is_told_apart),
    TEST(all_names_of_a_folder_resolve_alike),
    TEST(evicted_pages_can_be_written_again),
    TEST(threads_wake_each_other),
    TEST(a_read_from_a_pipe_waits_for_a_byte_or_an_interrupt),
    TEST(a_missing_library_is_named),
    TEST(a_cache_is_written_and_hit_and_loses_only_dead_drafts),
    {0},
};
