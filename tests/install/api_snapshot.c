/* The API as released. This file compiles only against a header that keeps it. To change a line is
 * to break programs, which takes a step in CHANGELOG.md. Offsets are for 64-bit pointers. */
#include "akscan.h"

#define KEEPS(condition) _Static_assert(condition, #condition)
#define MEMBER(owner, name, at, type)                                                              \
    KEEPS(offsetof(owner, name) == (at) &&                                                         \
          _Generic(&((owner *)0)->name, __typeof__(type) * : 1, default : 0))

KEEPS(AK_OK == 0);
KEEPS(AK_ERR_ARGUMENT == 1);
KEEPS(AK_ERR_UNSUPPORTED == 2);
KEEPS(AK_ERR_COMPILE == 3);
KEEPS(AK_ERR_MEMORY == 4);
KEEPS(AK_ERR_DEVICE == 5);
KEEPS(AK_ERR_FILE == 6);
KEEPS(AK_NONE == 0);
KEEPS(AK_BOOL == 1);
KEEPS(AK_I8 == 2);
KEEPS(AK_I16 == 3);
KEEPS(AK_I32 == 4);
KEEPS(AK_I64 == 5);
KEEPS(AK_U8 == 6);
KEEPS(AK_U16 == 7);
KEEPS(AK_U32 == 8);
KEEPS(AK_U64 == 9);
KEEPS(AK_F32 == 10);
KEEPS(AK_F64 == 11);
KEEPS(AK_F16 == 12);
KEEPS(AK_BF16 == 13);
KEEPS(AK_C64 == 14);
KEEPS(AK_C128 == 15);
KEEPS(AK_INDEX == 16);
KEEPS(AK_ADD == 256);
KEEPS(AK_MUL == 257);
KEEPS(AK_MIN == 258);
KEEPS(AK_MAX == 259);
KEEPS(AK_AND == 260);
KEEPS(AK_OR == 261);
KEEPS(AK_XOR == 262);
KEEPS(AK_LOGADDEXP == 263);
KEEPS(AK_OP_COMMUTATIVE == 1);
KEEPS(AK_OP_EXACT == 2);
KEEPS(AK_EXCLUSIVE == 1);
KEEPS(AK_REVERSE == 2);
KEEPS(AK_MAY_VARY == 4);
KEEPS(AK_SCAN == 1);
KEEPS(AK_REDUCE == 2);
KEEPS(AK_FINDALL == 3);
KEEPS(AK_LOOP == 4);
KEEPS(AK_MAX_RANK == 8);
KEEPS(AK_AXIS(0) == 1 && AK_AXIS(3) == 8);

MEMBER(ak_array, device, 0, ak_device *);
MEMBER(ak_array, data, 8, void *);
MEMBER(ak_array, offset, 16, int64_t);
MEMBER(ak_array, type, 24, ak_type);
MEMBER(ak_array, rank, 28, int32_t);
MEMBER(ak_array, shape, 32, int64_t[8]);
MEMBER(ak_array, strides, 96, int64_t[8]);
MEMBER(ak_array, reserved, 160, uint64_t);
KEEPS(sizeof(ak_array) == 168);

MEMBER(ak_options, size, 0, uint32_t);
MEMBER(ak_options, flags, 4, uint32_t);
MEMBER(ak_options, axis_mask, 8, uint32_t);
MEMBER(ak_options, acctype, 12, ak_type);
MEMBER(ak_options, algorithm, 16, const char *);
MEMBER(ak_options, map, 24, const char *);
MEMBER(ak_options, store, 32, const char *);
MEMBER(ak_options, extra, 40, const ak_array *);
MEMBER(ak_options, extra_count, 48, size_t);
MEMBER(ak_options, queue, 56, void *);
MEMBER(ak_options, scale, 64, ak_array);
MEMBER(ak_options, init, 232, ak_array);
MEMBER(ak_options, neutral, 400, ak_array);
MEMBER(ak_options, heads, 568, ak_array);
MEMBER(ak_options, keys, 736, ak_array);
MEMBER(ak_options, offsets, 904, ak_array);
MEMBER(ak_options, carry_in, 1072, ak_array);
MEMBER(ak_options, carry_out, 1240, ak_array);
MEMBER(ak_options, workspace, 1408, ak_array);
KEEPS(sizeof(ak_options) >= 1576);

typedef int32_t ak_status, ak_type, ak_op;
typedef void(ak_combine)(void *, const void *, const void *, void *);

int32_t ak_version(void);
const char *ak_error(void);
const char *ak_device_list(int32_t);
ak_status ak_device_open(const char *, ak_device **);
ak_status ak_device_adopt(const char *, void *, ak_device **);
void ak_device_close(ak_device *);
void *ak_device_queue(ak_device *);
const char *ak_device_get(ak_device *, const char *);
ak_status ak_device_set(ak_device *, const char *, const char *);
ak_status ak_sync(ak_device *);
size_t ak_type_size(ak_type);
ak_status ak_type_define(const char *, const char *, size_t, size_t, ak_type *);
ak_status ak_op_define(const char *, const char *, uint32_t, ak_op *);
ak_status ak_op_define_host(ak_type, ak_combine *, void *, uint32_t, ak_op *);
ak_status ak_step_define(const char *, const char *, ak_op *);
ak_array ak_dense(ak_device *, ak_type, const void *, int32_t, const int64_t *) AK_UNREAD(3);
ak_array ak_vector(ak_device *, ak_type, const void *, int64_t) AK_UNREAD(3);
ak_array ak_scalar(ak_type, const void *) AK_UNREAD(2);
ak_status ak_alloc(ak_device *, size_t, void **);
void ak_free(ak_device *, void *);
ak_status ak_copy(const ak_array *, const ak_array *);
ak_status ak_scan(const ak_array *, const ak_array *, ak_op, const ak_options *);
ak_status ak_scan_new(ak_array *, const ak_array *, ak_op, const ak_options *);
ak_status ak_reduce(const ak_array *, const ak_array *, ak_op, const ak_options *);
ak_status ak_findall(const ak_array *, const ak_array *, const ak_array *, const ak_options *);
ak_status ak_loop(const ak_array *, const ak_array *, ak_op, const ak_options *);
ak_status ak_plan_create(int32_t, const ak_array *, const ak_array *, ak_op, const ak_options *,
                         ak_plan **);
ak_status ak_plan_run(const ak_plan *, const ak_array *, const ak_array *, const ak_options *);
size_t ak_plan_workspace(const ak_plan *);
ak_type ak_plan_acctype(const ak_plan *);
const char *ak_plan_get(const ak_plan *, const char *);
void ak_plan_destroy(ak_plan *);

KEEPS(AK_LAST == 264);
KEEPS(AK_ASCENDING == 272);
KEEPS(AK_DESCENDING == 273);
KEEPS(AK_SKIP_NAN == 8);
KEEPS(AK_UNSTABLE == 16);
KEEPS(AK_INTEGER_MAP == 32 && AK_INTEGER_STORE == 64);
KEEPS(AK_RECURRENCE == 5);
KEEPS(AK_REDUCE_BY_KEY == 6);
KEEPS(AK_SORT == 7);

MEMBER(ak_options, context, 1576, void *);
MEMBER(ak_options, label, 1584, const char *);
MEMBER(ak_options, indices, 1592, ak_array);
MEMBER(ak_options, keys_out, 1760, ak_array);
MEMBER(ak_options, columns, 1928, const ak_array *);
MEMBER(ak_options, columns_out, 1936, const ak_array *);
MEMBER(ak_options, column_count, 1944, size_t);
MEMBER(ak_options, extra_out, 1952, const ak_array *);
MEMBER(ak_options, extra_out_count, 1960, size_t);
MEMBER(ak_options, groups, 1968, ak_array);
MEMBER(ak_options, group_count, 2136, int64_t);
KEEPS(sizeof(ak_options) >= 2144);

ak_status ak_order_define(const char *, const char *, ak_op *);
ak_status ak_reduce_by_key(const ak_array *, const ak_array *, const ak_array *, ak_op,
                           const ak_options *);
ak_status ak_recurrence(const ak_array *, const ak_array *, const ak_array *, const ak_options *);
ak_status ak_sort(const ak_array *, const ak_array *, ak_op, const ak_options *);
