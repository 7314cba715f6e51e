/* keepif for C99 and later, and for any language that can call C. Link with keepif::c, or
 * -lkeepif_c.
 *
 * The verbs are those of keepif.hpp. Each takes a `stream` last: a cudaStream_t for a device
 * workspace, where NULL is the legacy default stream, and NULL for a host workspace. */
#ifndef KEEPIF_KEEPIF_H
#define KEEPIF_KEEPIF_H

/* NOLINTBEGIN(modernize-*,performance-enum-size): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* When a call fails, no row has been lost. */
typedef enum keepif_status {
  KEEPIF_OK = 0,
  KEEPIF_INVALID_ARGUMENT,    /* null, misaligned, or past a limit */
  KEEPIF_OVERLAP,             /* two arrays that must be distinct share memory */
  KEEPIF_WRONG_MEMORY_SPACE,  /* host memory given to the GPU, or the reverse */
  KEEPIF_WRONG_DEVICE,        /* memory or a workspace that belongs to another GPU */
  KEEPIF_WORKSPACE_TOO_SMALL, /* the workspace was sized for a smaller job */
  KEEPIF_TABLE_MISMATCH,      /* two tables whose columns must correspond do not */
  KEEPIF_BAD_COUNT,           /* a count below zero or above the capacity */
  KEEPIF_BAD_FIRST_ROW,       /* a first row below zero or above the count */
  KEEPIF_BAD_LABEL,           /* a label that names no outbox */
  KEEPIF_OVERFLOW,            /* an outbox or table has no room for the rows sent to it */
  KEEPIF_OUT_OF_MEMORY,
  KEEPIF_NO_DEVICE, /* no usable GPU, or a build without CUDA */
  KEEPIF_CUDA_FAILURE
} keepif_status;

/* The causes whose remedy depends on the caller's language. */
typedef enum keepif_reason {
  KEEPIF_REASON_GENERAL = 0,       /* any other: the remedy reads the same in every language */
  KEEPIF_REASON_COLUMNS_OVERLAP,   /* two columns share some of their memory */
  KEEPIF_REASON_KEY_NOT_A_COLUMN,  /* a key would be left behind, and is not marked external */
  KEEPIF_REASON_KEY_INSIDE_COLUMN, /* a key is a part of a wider column */
  KEEPIF_REASON_LABELS_OVERLAP,    /* labels share memory with a column without being it */
  KEEPIF_REASON_UNKNOWN_LABEL,     /* `row` has the label `needed`, with `capacity` outboxes */
  KEEPIF_REASON_NO_SPILL_AREA,     /* the workspace was not made for partition */
  KEEPIF_REASON_WAIT_IN_CAPTURE,   /* a call that waits was made while a graph is captured */
  KEEPIF_REASON_IN_HOST_MEMORY,    /* memory that the GPU cannot use */
  KEEPIF_REASON_IN_GPU_MEMORY,     /* memory that the CPU cannot use */
  KEEPIF_REASON_OTHER_GPU_CURRENT, /* the current GPU is not the workspace's */
  KEEPIF_REASON_NO_GPU,
  KEEPIF_REASON_BUILT_WITHOUT_CUDA
} keepif_reason;

/* A failure in parts, from which a binding builds a message in its own terms. */
typedef struct keepif_failure {
  keepif_status status;
  keepif_reason reason;
  const char* problem; /* {0} and {1} stand for the two `columns` */
  const char* remedy;  /* may be empty; unless the reason is general, it is written for C++ */
  int64_t columns[2];  /* their places in their table's list, or -1 */
  int64_t row;         /* or -1 */
  int64_t needed;      /* the size asked for, or the value that was out of range; or 0 */
  int64_t capacity;    /* the size that was available, or the bound that was broken */
} keepif_failure;

/* These describe the calling thread's latest failure, until its next one. */
const keepif_failure* keepif_last_failure(void);
const char* keepif_last_error(void); /* the whole message */
int64_t keepif_last_needed(void);
int64_t keepif_last_capacity(void);

/* A `bool` is KEEPIF_UINT8. */
typedef enum keepif_type {
  KEEPIF_INT8 = 1,
  KEEPIF_INT16,
  KEEPIF_INT32,
  KEEPIF_INT64,
  KEEPIF_UINT8,
  KEEPIF_UINT16,
  KEEPIF_UINT32,
  KEEPIF_UINT64,
  KEEPIF_FLOAT32,
  KEEPIF_FLOAT64
} keepif_type;

/* ---- Tables ---- */

typedef struct keepif_column {
  void* data;
  int64_t row_bytes;
  int64_t planes; /* 0 or 1 for a plain array; otherwise this many arrays, as in xx..yy..zz.. */
  int64_t pitch;  /* the distance between planes, in rows */
} keepif_column;

/* A view: the arrays and the count stay the caller's. */
typedef struct keepif_table keepif_table;

/* `count` is a 32- or 64-bit integer in the same memory space as the columns. */
keepif_status keepif_table_create(keepif_table** table, int64_t capacity, void* count,
                                  keepif_type count_type, const keepif_column* columns,
                                  size_t column_count);
void keepif_table_destroy(keepif_table* table);

/* ---- Workspaces ---- */

/* One of the first two, plus KEEPIF_FOR_PARTITION if keepif_partition is to be called. */
enum { KEEPIF_HOST = 1, KEEPIF_DEVICE = 2, KEEPIF_FOR_PARTITION = 4 };

/* It serves one call at a time, on any table with no larger a capacity or widest column. */
typedef struct keepif_workspace keepif_workspace;

keepif_status keepif_workspace_create(keepif_workspace** ws, int flags, const keepif_table* table);
/* The same in the caller's memory: at least keepif_required_bytes, of any alignment. */
keepif_status keepif_workspace_borrow(keepif_workspace** ws, int flags, const keepif_table* table,
                                      void* scratch, size_t bytes);
keepif_status keepif_required_bytes(size_t* bytes, int flags, const keepif_table* table);
void keepif_workspace_destroy(keepif_workspace* ws);
/* A word in the workspace's memory space that is nonzero while an error is recorded. */
const int* keepif_failed_flag(const keepif_workspace* ws);

/* Makes `ws` the table's own workspace, for programs that keep one for each table.
 *
 * A failure on the GPU stops a workspace until it has been reported. With this, a failure in
 * keepif_extract, keepif_split or keepif_append stops the workspace of every bound table that the
 * call named, and a table that is stopped stops such a call. keepif_size or keepif_check on any of
 * them reports the failure, once, and frees them all. A call also locks the bound tables that it
 * names, so threads may share one. It does not order their streams.
 *
 * Verbs on the table must then be given that workspace. The two may be destroyed in either order.
 */
keepif_status keepif_table_bind(keepif_table* table, keepif_workspace* ws);

/* ---- Selectors ---- */

typedef enum keepif_relation {
  KEEPIF_GREATER = 1,
  KEEPIF_GREATER_EQUAL,
  KEEPIF_LESS,
  KEEPIF_LESS_EQUAL,
  KEEPIF_EQUAL,
  KEEPIF_NOT_EQUAL,
  KEEPIF_BETWEEN, /* a <= key && key < b */
  KEEPIF_IS_FINITE
} keepif_relation;

/* A plain value, made by the functions below. A mistake in it is reported by the verb. */
typedef struct keepif_selector {
  uint64_t opaque[5];
} keepif_selector;

/* `key` must be a column. `a` and `b` point to thresholds of the key's type in host memory, which
 * are copied at once; those that the relation does not use may be NULL. */
keepif_selector keepif_keep_if(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, const void* b);
keepif_selector keepif_drop_if(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, const void* b);
/* The same with thresholds of any type, where 0 stands for the key's. The comparison is exact, so
 * an integer key is greater than 0.5 from 1 on. Rows that pass are kept if `keep` is nonzero. */
keepif_selector keepif_compare(const void* key, keepif_type type, keepif_relation relation,
                               const void* a, keepif_type a_type, const void* b, keepif_type b_type,
                               int keep);
/* By mask[i] != 0. The mask moves only if it is also a column. */
keepif_selector keepif_keep_where(const void* mask, keepif_type type);
keepif_selector keepif_drop_where(const void* mask, keepif_type type);
/* Says that the selector's key is not a column, and is meant to stay as it is. */
keepif_selector keepif_external(keepif_selector selector);

/* ---- Verbs ---- */

/* 32- or 64-bit integers in the workspace's memory space. All zero means none. */
typedef struct keepif_integers {
  void* data;
  keepif_type type;
} keepif_integers;

/* All zero, or a NULL pointer in its place, asks for none of these. */
typedef struct keepif_options {
  int64_t first_row;            /* rows below it stay where they are, and are not tested */
  keepif_integers first_row_at; /* the same, read when the verb runs */
  keepif_integers old_to_new;   /* for each old row, its new index or -1 */
  keepif_integers new_to_old;   /* for each new row, its old index */
  keepif_integers new_count;    /* receives the new count, in place of the table's own */
} keepif_options;

keepif_status keepif_compact(keepif_workspace* ws, const keepif_table* table,
                             keepif_selector selector, const keepif_options* options, void* stream);
keepif_status keepif_compact_unordered(keepif_workspace* ws, const keepif_table* table,
                                       keepif_selector selector, const keepif_options* options,
                                       void* stream);
/* `dropped` receives the number of dropped rows; it may be NULL. */
keepif_status keepif_partition(keepif_workspace* ws, const keepif_table* table,
                               keepif_selector selector, void* dropped, keepif_type dropped_type,
                               const keepif_options* options, void* stream);
keepif_status keepif_extract(keepif_workspace* ws, const keepif_table* table,
                             keepif_selector selector, const keepif_table* outbox,
                             const keepif_options* options, void* stream);

/* The labels of keepif_split, besides the index of an outbox. */
enum { KEEPIF_STAY = -1, KEEPIF_DISCARD = -2 };

keepif_status keepif_split(keepif_workspace* ws, const keepif_table* table, const void* labels,
                           keepif_type label_type, keepif_table* const* outboxes,
                           size_t outbox_count, const keepif_options* options, void* stream);
keepif_status keepif_append(keepif_workspace* ws, const keepif_table* table,
                            const keepif_table* source, void* stream);
keepif_status keepif_select_indices(keepif_workspace* ws, const keepif_table* table,
                                    keepif_selector selector, void* indices, keepif_type index_type,
                                    void* count, keepif_type count_type,
                                    const keepif_options* options, void* stream);

keepif_status keepif_set_size(keepif_workspace* ws, const keepif_table* table, int64_t rows,
                              void* stream);
keepif_status keepif_size_async(keepif_workspace* ws, const keepif_table* table, void* pinned,
                                keepif_type type, void* stream);
/* The only calls that wait. They return, and clear, any error that the device has recorded. */
keepif_status keepif_size(keepif_workspace* ws, const keepif_table* table, int64_t* rows,
                          void* stream);
keepif_status keepif_check(keepif_workspace* ws, void* stream);

/* From C11 on, the thresholds of keepif_keep_if and keepif_drop_if are read as the type that they
 * have. A pointer to void, char or unsigned char is taken to point to the key's type. */
#if !defined(__cplusplus) && __STDC_VERSION__ >= 201112L
/* clang-format off */
#define KEEPIF_POINTS_TO(T, type) T*: (type), const T*: (type)
#define KEEPIF_TYPE_AT(address) (keepif_type)_Generic((address),                                  \
    KEEPIF_POINTS_TO(float, KEEPIF_FLOAT32), KEEPIF_POINTS_TO(double, KEEPIF_FLOAT64),            \
    KEEPIF_POINTS_TO(short, KEEPIF_INT16), KEEPIF_POINTS_TO(unsigned short, KEEPIF_UINT16),       \
    KEEPIF_POINTS_TO(int, KEEPIF_INT32), KEEPIF_POINTS_TO(unsigned, KEEPIF_UINT32),               \
    KEEPIF_POINTS_TO(long, KEEPIF_INT64), KEEPIF_POINTS_TO(unsigned long, KEEPIF_UINT64),         \
    KEEPIF_POINTS_TO(long long, KEEPIF_INT64), KEEPIF_POINTS_TO(unsigned long long, KEEPIF_UINT64),\
    KEEPIF_POINTS_TO(signed char, KEEPIF_INT8), KEEPIF_POINTS_TO(_Bool, KEEPIF_UINT8),            \
    KEEPIF_POINTS_TO(long double, -1), default: 0)
/* clang-format on */
#define keepif_keep_if(key, type, relation, a, b) \
  keepif_compare(key, type, relation, a, KEEPIF_TYPE_AT(a), b, KEEPIF_TYPE_AT(b), 1)
#define keepif_drop_if(key, type, relation, a, b) \
  keepif_compare(key, type, relation, a, KEEPIF_TYPE_AT(a), b, KEEPIF_TYPE_AT(b), 0)
#endif

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,performance-enum-size) */

#endif
