/* What stands in for this folder in a build without the cache. */
#include "compiler/cache/cache.h"
#include "compiler/model.h"
#include "runnel/cache.h"

rn_status rn_options_set_cache_folder(rn_options *options, const char *path)
{
    (void)options;
    if (path != NULL && path[0] != '\0') {
        return RN_FAIL(RN_UNSUPPORTED, "this build has no cache; one with RUNNEL_CACHE=ON has");
    }
    return RN_OK;
}

rn_cache_use rn_model_cache_use(const rn_model *model)
{
    (void)model;
    return RN_CACHE_OFF;
}

const char *rn_model_cache_problem(const rn_model *model)
{
    (void)model;
    return "";
}

rn_model *rn_cache_recall(rn_cache_request *request)
{
    (void)request;
    return NULL;
}

rn_status rn_cache_compile(const rn_cache_request *request, rn_source *source, rn_model **model)
{
    return rn_model_compile(source, request->options, model);
}
