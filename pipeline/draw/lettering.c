/* Follows the paths of glyphs, and gathers how much of each pixel the pen covers. */
#include "pipeline/draw/lettering.h"

#include "loaders/base/try.h"
#include "pipeline/draw/glyphs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#define ELLIPSIS "..."

/* In the units of glyphs. */
#define PEN_RADIUS 0.95
#define LETTER_GAP 3.9

enum {
    ARC_PIECES = 8,
    MOST_PARTS = 4, /* of a decomposed letter that are looked at */
};

typedef struct {
    double x;
    double y;
} pen_point;

typedef struct {
    float *coverage;
    int64_t width;
    int64_t height;
    double scale;     /* pixels for each unit of a glyph */
    pen_point origin; /* of the glyph, in pixels */
} ink_sheet;

bool rn_lettering_spell(const char *text, char *ascii, size_t capacity)
{
    size_t length = 0;
    while (*text && length + 1 < capacity) {
        int32_t character = 0;
        ptrdiff_t size = utf8proc_iterate((const uint8_t *)text, -1, &character);
        if (size <= 0) {
            return false;
        }
        text += size;

        int32_t parts[MOST_PARTS] = {0};
        ptrdiff_t count =
            utf8proc_decompose_char(character, parts, MOST_PARTS,
                                    UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK | UTF8PROC_LUMP, NULL);
        if (count > 1 || (count == 1 && (parts[0] < ' ' || parts[0] > '~'))) {
            return false;
        }
        if (count == 1) {
            ascii[length++] = (char)parts[0];
        }
    }

    ascii[length] = '\0';
    if (*text) {
        memcpy(ascii + capacity - sizeof ELLIPSIS, ELLIPSIS, sizeof ELLIPSIS);
    }
    return length > 0;
}

/* Returns the step's letter and moves on, or returns NUL at the end. */
static char next_step(const char **path, pen_point *target)
{
    const char *step = *path + strspn(*path, " ");
    if (*step) {
        char *end = NULL;
        target->x = (double)strtol(step + 1, &end, 10);
        target->y = (double)strtol(end + 1, &end, 10);
        *path = end;
    }
    return *step;
}

static double advance_of(char character)
{
    double width = 0;
    pen_point point;
    for (const char *path = rn_glyph_path(character); next_step(&path, &point);) {
        width = fmax(width, point.x);
    }
    return width + LETTER_GAP;
}

double rn_lettering_width(const char *ascii, double size)
{
    double width = -LETTER_GAP;
    for (; *ascii; ascii++) {
        width += advance_of(*ascii);
    }
    return width * size / GLYPH_HEIGHT;
}

static double distance_to_line(pen_point point, pen_point from, pen_point to)
{
    pen_point line = {to.x - from.x, to.y - from.y};
    pen_point offset = {point.x - from.x, point.y - from.y};
    double square = line.x * line.x + line.y * line.y;
    double along = square > 0 ? (offset.x * line.x + offset.y * line.y) / square : 0;

    along = fmin(fmax(along, 0), 1);
    return hypot(offset.x - along * line.x, offset.y - along * line.y);
}

static pen_point in_pixels(const ink_sheet *sheet, pen_point point)
{
    return (pen_point){sheet->origin.x + point.x * sheet->scale,
                       sheet->origin.y - point.y * sheet->scale};
}

static void stroke_line(const ink_sheet *sheet, pen_point start, pen_point end)
{
    pen_point from = in_pixels(sheet, start);
    pen_point to = in_pixels(sheet, end);
    double reach = PEN_RADIUS * sheet->scale + 0.5;

    int64_t left = (int64_t)fmax(fmin(from.x, to.x) - reach, 0);
    int64_t right = (int64_t)fmin(fmax(from.x, to.x) + reach + 1, (double)sheet->width);
    int64_t top = (int64_t)fmax(fmin(from.y, to.y) - reach, 0);
    int64_t bottom = (int64_t)fmin(fmax(from.y, to.y) + reach + 1, (double)sheet->height);

    for (int64_t row = top; row < bottom; row++) {
        for (int64_t column = left; column < right; column++) {
            pen_point middle = {(double)column + 0.5, (double)row + 0.5};
            float *covered = &sheet->coverage[row * sheet->width + column];
            *covered = fmaxf(*covered, (float)(reach - distance_to_line(middle, from, to)));
        }
    }
}

static void stroke_arc(const ink_sheet *sheet, pen_point from, pen_point to, bool starts_level)
{
    pen_point last = from;
    for (int piece = 1; piece <= ARC_PIECES; piece++) {
        double angle = M_PI_2 * piece / ARC_PIECES;
        double early = sin(angle);
        double late = 1 - cos(angle);

        pen_point next = {from.x + (to.x - from.x) * (starts_level ? early : late),
                          from.y + (to.y - from.y) * (starts_level ? late : early)};
        stroke_line(sheet, last, next);
        last = next;
    }
}

static void stroke_glyph(const ink_sheet *sheet, const char *path)
{
    pen_point pen = {0};
    pen_point target = {0};
    for (char step = 0; (step = next_step(&path, &target)); pen = target) {
        if (step == 'L') {
            stroke_line(sheet, pen, target);
        } else if (step != 'M') {
            stroke_arc(sheet, pen, target, step == 'H');
        }
    }
}

rn_status rn_lettering_paint(const rgb_bitmap *canvas, rectangle area, const char *ascii,
                             double size, paint_colour ink)
{
    int64_t left = (int64_t)fmax(area.left, 0);
    int64_t top = (int64_t)fmax(area.top, 0);
    ink_sheet sheet = {
        .width = (int64_t)fmin(area.right, (double)canvas->width) - left,
        .height = (int64_t)fmin(area.bottom, (double)canvas->height) - top,
        .scale = size / GLYPH_HEIGHT,
    };
    if (sheet.width <= 0 || sheet.height <= 0) {
        return RN_OK;
    }

    sheet.coverage = calloc((size_t)(sheet.width * sheet.height), sizeof *sheet.coverage);
    if (!sheet.coverage) {
        return STATUS_FAIL_MEMORY();
    }

    /* A baseline through the middles of pixels keeps small letters sharp. */
    double baseline = (area.top + area.bottom + size - GLYPH_DEPTH * sheet.scale / 2) / 2;
    sheet.origin.x = (area.left + area.right - rn_lettering_width(ascii, size)) / 2 - (double)left;
    sheet.origin.y = floor(baseline) + 0.5 - (double)top;
    for (; *ascii; ascii++) {
        stroke_glyph(&sheet, rn_glyph_path(*ascii));
        sheet.origin.x += advance_of(*ascii) * sheet.scale;
    }

    for (int64_t i = 0; i < sheet.width * sheet.height; i++) {
        rn_paint_pixel(rn_bitmap_at(canvas, left + i % sheet.width, top + i / sheet.width), ink,
                       sheet.coverage[i]);
    }
    free(sheet.coverage);
    return RN_OK;
}
