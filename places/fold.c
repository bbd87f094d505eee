#include "places/fold.h"

#include "places/kernel.h"
#include "support/bits.h"
#include "support/heap.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_THREADS = 256,
    MOST_BLOCKS = 4096,
    /* DLPack's codes */
    SIGNED = 0,
    UNSIGNED = 1,
    FLOATING = 2
};

#define NEVER(value) false

/* Sums are done in `sum_type`, so that integers wrap round. */
// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define DEFINE_TWIN(name, type, sum_type, is_nan)                                        \
    static void fold_##name(berth_reduce_op op, void *into, const void *row, uint64_t n) \
    {                                                                                    \
        type *restrict to = into;                                                        \
        const type *restrict from = row;                                                 \
        for (uint64_t i = 0; op == BERTH_REDUCE_SUM && i < n; i++)                       \
            to[i] = (type)((sum_type)to[i] + (sum_type)from[i]);                         \
        for (uint64_t i = 0; op == BERTH_REDUCE_MIN && i < n; i++)                       \
            to[i] = (type)(from[i] < to[i] || is_nan(to[i]) ? from[i] : to[i]);          \
        for (uint64_t i = 0; op == BERTH_REDUCE_MAX && i < n; i++)                       \
            to[i] = (type)(from[i] > to[i] || is_nan(to[i]) ? from[i] : to[i]);          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_TWIN(s8, int8_t, uint8_t, NEVER)
DEFINE_TWIN(s16, int16_t, uint16_t, NEVER)
DEFINE_TWIN(s32, int32_t, uint32_t, NEVER)
DEFINE_TWIN(s64, int64_t, uint64_t, NEVER)
DEFINE_TWIN(u8, uint8_t, uint8_t, NEVER)
DEFINE_TWIN(u16, uint16_t, uint16_t, NEVER)
DEFINE_TWIN(u32, uint32_t, uint32_t, NEVER)
DEFINE_TWIN(u64, uint64_t, uint64_t, NEVER)
DEFINE_TWIN(f32, float, float, isnan)
DEFINE_TWIN(f64, double, double, isnan)

static const struct scalar {
    uint8_t code, bits;
    uint64_t least, greatest; /* as a register of 32 or 64 bits holds them */
    void (*twin)(berth_reduce_op op, void *into, const void *row, uint64_t n);
} scalars[] = {
    [BERTH_INT8] = {SIGNED, 8, (uint32_t)INT8_MIN, INT8_MAX, fold_s8},
    [BERTH_INT16] = {SIGNED, 16, (uint32_t)INT16_MIN, INT16_MAX, fold_s16},
    [BERTH_INT32] = {SIGNED, 32, (uint32_t)INT32_MIN, INT32_MAX, fold_s32},
    [BERTH_INT64] = {SIGNED, 64, (uint64_t)INT64_MIN, INT64_MAX, fold_s64},
    [BERTH_UINT8] = {UNSIGNED, 8, 0, UINT8_MAX, fold_u8},
    [BERTH_UINT16] = {UNSIGNED, 16, 0, UINT16_MAX, fold_u16},
    [BERTH_UINT32] = {UNSIGNED, 32, 0, UINT32_MAX, fold_u32},
    [BERTH_UINT64] = {UNSIGNED, 64, 0, UINT64_MAX, fold_u64},
    [BERTH_FLOAT32] = {FLOATING, 32, 0xff800000, 0x7f800000, fold_f32},
    [BERTH_FLOAT64] = {FLOATING, 64, 0xfff0000000000000, 0x7ff0000000000000, fold_f64},
};

uint64_t scalar_bytes(berth_scalar scalar)
{
    return scalars[scalar].bits / 8U;
}

berth_scalar scalar_of(berth_dtype dtype)
{
    for (berth_scalar scalar = BERTH_INT8; scalar <= BERTH_FLOAT64; scalar++)
        if (scalars[scalar].code == dtype.code && scalars[scalar].bits == dtype.bits)
            return scalar;
    return BERTH_SCALAR_OF_SHAPE;
}

static uint64_t identity_bits(struct fold fold)
{
    if (fold.op == BERTH_REDUCE_SUM)
        return 0;
    return fold.op == BERTH_REDUCE_MIN ? scalars[fold.scalar].greatest : scalars[fold.scalar].least;
}

static void set_to_identity(struct fold fold, char *row, uint64_t bytes)
{
    uint64_t identity = identity_bits(fold); /* little-endian, as CUDA's hosts are */
    uint64_t set = scalar_bytes(fold.scalar);
    memcpy(row, &identity, set);
    for (; set < bytes; set *= 2)
        memcpy(row + set, row, min_u64(set, bytes - set));
}

void fold_on_host(struct fold fold, const struct box_copy *box)
{
    for (uint64_t index = 0; index < copy_plane_count(box); index++) {
        struct plane plane = copy_plane(box, index);
        for (uint64_t row = 0; row < plane.rows.extent; row++) {
            char *to = plane.to + row * plane.rows.to_stride;
            if (fold.fresh)
                set_to_identity(fold, to, plane.width);
            if (box->from != box->to)
                scalars[fold.scalar].twin(fold.op, to, plane.from + row * plane.rows.from_stride,
                                          plane.width / scalar_bytes(fold.scalar));
        }
    }
}

/* A grid-stride loop over the `count` scalars of a plane, in rows of `columns`. */
void fold_write_ptx(struct fold fold, char text[FOLD_PTX_BYTES])
{
    static const char *const mnemonics[] = {
        [BERTH_REDUCE_SUM] = "add", [BERTH_REDUCE_MIN] = "min", [BERTH_REDUCE_MAX] = "max"};
    char kind = "suf"[scalars[fold.scalar].code];
    unsigned bits = scalars[fold.scalar].bits;
    unsigned wide = bits < 32 ? 32 : bits;
    (void)snprintf(text, FOLD_PTX_BYTES,
                   ".version 7.0\n"
                   ".target sm_60\n"
                   ".address_size 64\n"
                   ".visible .entry fold(.param .u64 to, .param .u64 from, .param .u64 count,\n"
                   "    .param .u64 columns, .param .u64 to_pitch, .param .u64 from_pitch,\n"
                   "    .param .u32 fresh)\n"
                   "{\n"
                   ".reg .pred keeps, folds, pitched, done;\n"
                   ".reg .u32 r<4>;\n"
                   ".reg .u64 a, b, n, width, a_pitch, b_pitch, i, step, row, column, at;\n"
                   ".reg .b%u x, y;\n"
                   "ld.param.u64 a, [to];\n"
                   "ld.param.u64 b, [from];\n"
                   "ld.param.u64 n, [count];\n"
                   "ld.param.u64 width, [columns];\n"
                   "ld.param.u64 a_pitch, [to_pitch];\n"
                   "ld.param.u64 b_pitch, [from_pitch];\n"
                   "ld.param.u32 r0, [fresh];\n"
                   "setp.eq.u32 keeps, r0, 0;\n"
                   "setp.ne.u64 folds, a, b;\n"
                   "setp.ne.u64 pitched, n, width;\n"
                   "mov.u32 r0, %%ctaid.x;\n"
                   "mov.u32 r1, %%ntid.x;\n"
                   "mov.u32 r2, %%tid.x;\n"
                   "mov.u32 r3, %%nctaid.x;\n"
                   "mad.lo.u32 r0, r0, r1, r2;\n"
                   "cvt.u64.u32 i, r0;\n"
                   "mul.wide.u32 step, r1, r3;\n"
                   "NEXT:\n"
                   "setp.ge.u64 done, i, n;\n"
                   "@done ret;\n"
                   "mov.u64 row, 0;\n"
                   "@pitched div.u64 row, i, width;\n"
                   "mul.lo.u64 column, row, width;\n"
                   "sub.u64 column, i, column;\n"
                   "mul.lo.u64 column, column, %u;\n"
                   "mov.b%u x, 0x%" PRIx64 ";\n"
                   "mad.lo.u64 at, row, b_pitch, b;\n"
                   "add.u64 at, at, column;\n"
                   "@folds ld.%c%u y, [at];\n"
                   "mad.lo.u64 at, row, a_pitch, a;\n"
                   "add.u64 at, at, column;\n"
                   "@keeps ld.%c%u x, [at];\n"
                   "@folds %s.%c%u x, x, y;\n"
                   "st.b%u [at], x;\n"
                   "add.u64 i, i, step;\n"
                   "bra NEXT;\n"
                   "}\n",
                   wide, bits / 8, wide, identity_bits(fold), kind, bits, kind, bits,
                   mnemonics[fold.op], kind, wide, bits);
}

struct folds {
    _Atomic(CUlibrary) libraries[BERTH_REDUCE_MAX + 1][BERTH_FLOAT64 + 1];
};

/* Threads that race to make something each make one, and the losers drop theirs. */
static struct folds *folds_of(berth_machine *machine)
{
    struct folds *found = machine->folds;
    struct folds *made = found ? NULL : heap_allocate(sizeof *made);
    if (made && !atomic_compare_exchange_strong(&machine->folds, &found, made))
        free(made);
    return machine->folds;
}

static berth_status find_kernel(berth_machine *machine, struct fold fold, CUkernel *kernel)
{
    struct folds *folds = folds_of(machine);
    if (!folds)
        return NO_HEAP("a kernel");
    _Atomic(CUlibrary) *library = &folds->libraries[fold.op][fold.scalar];
    char text[FOLD_PTX_BYTES];
    if (!*library)
        fold_write_ptx(fold, text);
    return kernel_load(machine, library, text, "fold", kernel);
}

berth_status fold_async(berth_machine *machine, struct fold fold, const struct box_copy *box,
                        CUstream stream)
{
    struct driver *driver = machine->driver;
    CUkernel kernel = NULL;
    TRY(find_kernel(machine, fold, &kernel));
    for (uint64_t index = 0; index < copy_plane_count(box); index++) {
        struct plane plane = copy_plane(box, index);
        uint64_t columns = plane.width / scalar_bytes(fold.scalar);
        uint64_t count = columns * plane.rows.extent;
        uint32_t fresh = fold.fresh;
        void *parameters[] = {&plane.to, &plane.from,           &count,
                              &columns,  &plane.rows.to_stride, &plane.rows.from_stride,
                              &fresh};
        unsigned blocks = (unsigned)min_u64((count - 1) / BLOCK_THREADS + 1, MOST_BLOCKS);
        CUresult result = CU(driver, LaunchKernel)((CUfunction)kernel, blocks, 1, 1, BLOCK_THREADS,
                                                   1, 1, 0, stream, parameters, NULL);
        TRY(driver_check(driver, result, "launching a kernel for a reduction"));
    }
    return BERTH_OK;
}

void folds_unload(berth_machine *machine)
{
    struct folds *folds = machine->folds;
    for (int op = 0; folds && op <= BERTH_REDUCE_MAX; op++)
        for (int scalar = 0; scalar <= BERTH_FLOAT64; scalar++)
            kernel_unload(machine, folds->libraries[op][scalar]);
    free(folds);
}
