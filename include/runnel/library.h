/* The library's version, and the macros that every public header uses. */
#ifndef RUNNEL_LIBRARY_H
#define RUNNEL_LIBRARY_H

#define RN_VERSION_MAJOR 0
#define RN_VERSION_MINOR 1
#define RN_VERSION_PATCH 0

#ifdef __cplusplus
#define RN_API extern "C" __attribute__((visibility("default")))
#else
#define RN_API __attribute__((visibility("default")))
#endif

#define RN_MUST_CHECK __attribute__((warn_unused_result))

/* The version of the library in use, such as "0.1.0". The text is static. */
RN_API const char *rn_version(void);

#endif
