/* The library's version, and the macros that every public header uses. */
#ifndef RUNNEL_LIBRARY_H
#define RUNNEL_LIBRARY_H

#define RN_VERSION_MAJOR 0
#define RN_VERSION_MINOR 1
#define RN_VERSION_PATCH 0

/* Windows needs no mark, for a DLL or for a static library: the build lists what a DLL exports. */
#if defined(__GNUC__) && !defined(_WIN32)
#define RN_VISIBLE __attribute__((visibility("default")))
#else
#define RN_VISIBLE
#endif

#ifdef __cplusplus
#define RN_API extern "C" RN_VISIBLE
#else
#define RN_API RN_VISIBLE
#endif

#ifdef __GNUC__
#define RN_MUST_CHECK __attribute__((warn_unused_result))
#define RN_CHECK_FORMAT(format_index) \
    __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define RN_MUST_CHECK
#define RN_CHECK_FORMAT(format_index)
#endif

/* The version of the library in use, such as "0.1.0". The text is static. */
RN_API const char *rn_version(void);

#endif
