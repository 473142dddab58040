/* Asks each view for its result, and gathers them in one object or on one picture. */
#include "cli/showing/findings.h"

#include "cli/base/json.h"
#include "cli/base/text.h"
#include "cli/running/pictures.h"
#include "cli/saving/outputs.h"

#include <math.h>

/* The parts of a unit that are kept, beyond which a float's digits are noise. */
#define SCORE_PARTS 1e7
#define PIXEL_PARTS 1e4

bool findings_are_in(const rn_card *card)
{
    const rn_card_port *output = NULL;
    for (size_t i = 0; (output = rn_card_output_at(card, i)); i++) {
        if (output->boxes || output->mask) {
            return true;
        }
    }
    return false;
}

static bool is_drawn(const output_view *view)
{
    return view->kind == VIEW_BOXES || view->kind == VIEW_MASK;
}

bool findings_can_be_drawn(const view_list *views)
{
    for (size_t i = 0; i < views->count; i++) {
        if (is_drawn(&views->items[i])) {
            return true;
        }
    }
    return false;
}

/* Draws over what is in `canvas`, or over the picture while that is NULL. */
static bool draw_view(const output_view *view, const cli_runner *runner, size_t output,
                      rn_tensor **canvas)
{
    rn_result *result = NULL;
    TRY(view_find(view, runner, output, &result));

    rn_picture picture = source_pixels(pictures_first(runner)->file);
    picture.pixels = *canvas ? rn_tensor_data(*canvas) : picture.pixels;

    rn_tensor *drawn = NULL;
    bool ok = succeeded(rn_result_draw(result, &picture, &drawn));
    rn_result_free(result);
    rn_tensor_free(*canvas);
    *canvas = drawn;
    return ok;
}

bool findings_draw(const view_list *views, const cli_runner *runner, const char *path)
{
    static const view_kind lowest_first[] = {VIEW_MASK, VIEW_BOXES};
    TRY(pictures_first(runner) ||
        FAIL("%s: there is no picture to draw on; name a .npz file", path));

    rn_tensor *canvas = NULL;
    bool ok = true;
    for (size_t layer = 0; layer < sizeof lowest_first / sizeof *lowest_first; layer++) {
        for (size_t i = 0; ok && i < views->count; i++) {
            const output_view *view = &views->items[i];
            ok = view->kind != lowest_first[layer] || draw_view(view, runner, i, &canvas);
        }
    }

    ok = ok && outputs_save_pixels(path, canvas);
    rn_tensor_free(canvas);
    return ok;
}

bool findings_suit_json(const view_list *views)
{
    for (size_t i = 0; i < views->count; i++) {
        TRY(views->items[i].kind != VIEW_SEGMENTS);
    }
    return views->shown > 0;
}

static void add_rounded(cJSON *object, const char *key, double number, double parts)
{
    cJSON_AddNumberToObject(object, key, rint(number * parts) / parts);
}

static cJSON *add_class(cJSON *list, const output_view *view, const char *name, size_t index)
{
    cJSON *item = json_append_object(list);
    cJSON_AddStringToObject(item, "output", view->name);
    cJSON_AddItemToObject(item, "name", name ? cJSON_CreateString(name) : cJSON_CreateNull());
    cJSON_AddNumberToObject(item, "index", (double)index);
    return item;
}

static void add_result(cJSON *list, const output_view *view, const rn_result *result)
{
    const rn_scored_label *label = NULL;
    for (size_t i = 0; (label = rn_result_label(result, i)); i++) {
        cJSON *item = add_class(list, view, label->name, label->index);
        add_rounded(item, "score", label->score, SCORE_PARTS);
        cJSON_AddNumberToObject(item, "row", (double)label->row);
    }

    const rn_box *box = NULL;
    for (size_t i = 0; (box = rn_result_box(result, i)); i++) {
        cJSON *item = add_class(list, view, box->name, box->index);
        add_rounded(item, "score", box->score, SCORE_PARTS);
        add_rounded(item, "left", box->left, PIXEL_PARTS);
        add_rounded(item, "top", box->top, PIXEL_PARTS);
        add_rounded(item, "right", box->right, PIXEL_PARTS);
        add_rounded(item, "bottom", box->bottom, PIXEL_PARTS);
    }

    const rn_mask *mask = rn_result_mask(result, 0);
    for (size_t i = 0; mask && i < mask->share_count && (view->top_k == 0 || i < view->top_k);
         i++) {
        const rn_class_share *share = &mask->shares[i];
        add_rounded(add_class(list, view, share->name, share->index), "share", share->share,
                    SCORE_PARTS);
    }
}

static bool add_view(cJSON *line, const output_view *view, const cli_runner *runner, size_t output)
{
    static const char *const keys[] = {
        [VIEW_LABELS] = "labels", [VIEW_BOXES] = "boxes", [VIEW_MASK] = "shares"};

    rn_result *result = NULL;
    TRY(view_find(view, runner, output, &result));

    cJSON *list = json_member(line, keys[view->kind]);
    add_result(list ? list : cJSON_AddArrayToObject(line, keys[view->kind]), view, result);
    rn_result_free(result);
    return true;
}

static void add_origin(cJSON *line, const cli_runner *runner, const char *file)
{
    const bound_picture *picture = pictures_first(runner);
    if (file || picture) {
        cJSON_AddStringToObject(line, "file", file ? file : picture_path(picture->file));
    }

    const picture_file *video = pictures_video(runner);
    if (video) {
        cJSON_AddNumberToObject(line, "frame", (double)picture_current(video)->number);
        add_rounded(line, "seconds", picture_current(video)->seconds, SCORE_PARTS);
    }
    if (picture) {
        cJSON_AddNumberToObject(line, "width", (double)picture->placement.picture_width);
        cJSON_AddNumberToObject(line, "height", (double)picture->placement.picture_height);
    }
}

bool findings_print_json(const view_list *views, const cli_runner *runner, const char *file)
{
    cJSON *line = cJSON_CreateObject();
    add_origin(line, runner, file);

    bool ok = true;
    for (size_t i = 0; ok && i < views->count; i++) {
        ok = views->items[i].kind == VIEW_NONE || add_view(line, &views->items[i], runner, i);
    }

    if (ok) {
        status_make_way();
        json_print_line(line);
    }
    cJSON_Delete(line);
    return ok;
}
