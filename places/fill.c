/* Fills, by the CPU or in a stream. CUDA sets only aligned words of 1, 2 or 4 bytes. */
#include "places/copy.h"
#include "places/passage.h"
#include "support/bits.h"

#include <berth/fill.h>

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_WORD = 4,
    /* A pattern up to this long travels in the calls' arguments, a word in each. */
    SHORT_PATTERN = 64,
    TILE_BYTES = 4096
};

struct fill {
    char *to;
    uint64_t bytes;
    const char *pattern;
    uint64_t period;
};

/* A double zero, say, is one byte repeated. */
static uint64_t shortest_period(const char *pattern, uint64_t bytes)
{
    for (uint64_t period = 1; period <= LONGEST_WORD && bytes % period == 0; period *= 2)
        if (memcmp(pattern, pattern + period, bytes - period) == 0)
            return period;
    return bytes;
}

/* Short patterns go through a tile, since write-combined memory is very slow to read back. */
static void write_pattern(const struct fill *fill)
{
    char tile[TILE_BYTES];
    uint64_t tiled = 0;
    while (tiled + fill->period <= min_u64(sizeof tile, fill->bytes)) {
        memcpy(tile + tiled, fill->pattern, fill->period);
        tiled += fill->period;
    }
    uint64_t step = tiled ? tiled : fill->period;
    memmove(fill->to, tiled ? tile : fill->pattern, step);
    for (uint64_t done = step; done < fill->bytes; done += step)
        memcpy(fill->to + done, tiled ? tile : fill->to, min_u64(step, fill->bytes - done));
}

static void fill_on_host(const berth_machine *machine, const struct fill *fill)
{
    struct footprint bytes = footprint_linear(fill->to, fill->bytes);
    machine_host_touches(machine, fill, "a fill on the host", &bytes, true);
    if (!machine->timing_only)
        write_pattern(fill);
    machine_host_done(machine, fill);
}

static uint64_t word_bytes(const struct fill *fill)
{
    return BIT(lowest_bit((uintptr_t)fill->to | fill->period | LONGEST_WORD));
}

/* Sets the word at `offset` in each of the first `count` repeats of the pattern. */
static CUresult set_words(struct driver *driver, const struct fill *fill, uint64_t offset,
                          uint64_t count, CUstream stream)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
    } word = {.u32 = 0};
    uint64_t size = word_bytes(fill);
    memcpy(&word, fill->pattern + offset, size);
    CUdeviceptr to = as_device_pointer(fill->to + offset);
    bool dense = size == fill->period || count == 1;
    if (size == 1)
        return dense ? CU(driver, MemsetD8Async)(to, word.u8, count, stream)
                     : CU(driver, MemsetD2D8Async)(to, fill->period, word.u8, 1, count, stream);
    if (size == 2)
        return dense ? CU(driver, MemsetD16Async)(to, word.u16, count, stream)
                     : CU(driver, MemsetD2D16Async)(to, fill->period, word.u16, 1, count, stream);
    return dense ? CU(driver, MemsetD32Async)(to, word.u32, count, stream)
                 : CU(driver, MemsetD2D32Async)(to, fill->period, word.u32, 1, count, stream);
}

static CUresult set_repeats(struct driver *driver, const struct fill *fill, uint64_t count,
                            CUstream stream)
{
    CUresult result = CUDA_SUCCESS;
    for (uint64_t offset = 0; offset < fill->period && result == CUDA_SUCCESS;
         offset += word_bytes(fill))
        result = set_words(driver, fill, offset, count, stream);
    return result;
}

/* Waits, because the pattern may be pinned and is the caller's again on return. */
static CUresult upload_pattern(struct driver *driver, const struct fill *fill, CUstream stream)
{
    struct box_copy copy = {.to = fill->to, .from = fill->pattern, .width = fill->period};
    CUresult result = fill->to == fill->pattern ? CUDA_SUCCESS : copy_async(driver, &copy, stream);
    CUresult drained = stream_drain(driver, stream);
    return result != CUDA_SUCCESS ? result : drained;
}

/* Writes the pattern once, and then doubles what is there. */
static CUresult fill_on_device(struct driver *driver, const struct fill *fill, CUstream stream)
{
    if (word_bytes(fill) == fill->period)
        return set_repeats(driver, fill, fill->bytes / fill->period, stream);
    CUresult result = fill->period <= SHORT_PATTERN ? set_repeats(driver, fill, 1, stream)
                                                    : upload_pattern(driver, fill, stream);
    for (uint64_t done = fill->period; done < fill->bytes && result == CUDA_SUCCESS; done *= 2) {
        struct box_copy copy = {
            .to = fill->to + done, .from = fill->to, .width = min_u64(done, fill->bytes - done)};
        result = copy_async(driver, &copy, stream);
    }
    return result;
}

/* Doubling would block, as copies from host to host do, so each word is set with a stride. */
static CUresult fill_pinned(const struct passage *passage, struct fill fill, bool mapped)
{
    struct driver *driver = passage->machine->driver;
    /* Asked about an address in a mapped block, CUDA answers with the start of the block. */
    CUdeviceptr alias = as_device_pointer(fill.to);
    if (fill.period <= SHORT_PATTERN &&
        (mapped || CU(driver, MemHostGetDevicePointer)(&alias, fill.to, 0) == CUDA_SUCCESS)) {
        fill.to = as_pointer(alias);
        return set_repeats(driver, &fill, fill.bytes / fill.period, passage->stream);
    }
    CUresult result = CU(driver, StreamSynchronize)(passage->stream);
    if (result == CUDA_SUCCESS)
        fill_on_host(passage->machine, &fill);
    return result;
}

static berth_status check_fill(berth_machine *machine, berth_view to, berth_const_view pattern)
{
    TRY(pointer_check_view("destination", berth_view_const(to)));
    TRY(pointer_check_view("pattern", pattern));
    if (pattern.bytes == 0)
        return FAIL(BERTH_ERROR_INVALID, "the pattern is empty");
    if (to.bytes % pattern.bytes)
        return FAIL(BERTH_ERROR_INVALID,
                    "the destination's %" PRIu64
                    " bytes are not a whole number of patterns of %" PRIu64,
                    to.bytes, pattern.bytes);
    berth_pointer_info info;
    TRY(pointer_describe_range(machine, "pattern", pattern, &info));
    if (!info.host_address)
        return FAIL(BERTH_ERROR_INVALID, "the pattern is in device memory");
    return BERTH_OK;
}

static berth_status fill_seamless(struct passage passage, const berth_pointer_info *target,
                                  berth_view to, berth_const_view pattern)
{
    struct fill fill = {target->host_address ? target->host_address : to.address, to.bytes,
                        pattern.address, shortest_period(pattern.address, pattern.bytes)};
    TRY(passage_open(&passage, target, NULL));
    CUresult result = CUDA_SUCCESS;
    if (!passage.context)
        fill_on_host(passage.machine, &fill);
    else if (target->kind == BERTH_POINTER_PINNED)
        result = fill_pinned(&passage, fill, pointer_may_be_mapped(target));
    else
        result = fill_on_device(passage.machine->driver, &fill, passage.stream);
    return passage_close(&passage, result, "filling");
}

static bool views_overlap(berth_view to, berth_const_view pattern)
{
    struct footprint written = footprint_linear(to.address, to.bytes);
    struct footprint read = footprint_linear(pattern.address, pattern.bytes);
    return footprints_overlap(&written, &read);
}

/* A memset may not run from one host mapping into the next, and CUDA does not say where they meet.
 */
static uint64_t longest_memset(const struct passage *passage, const berth_pointer_info *target,
                               const void *address)
{
    bool is_cut =
        !passage->blocking && target->kind == BERTH_POINTER_PINNED && pointer_may_be_mapped(target);
    return is_cut ? MAPPING_GRAIN - (uintptr_t)address % MAPPING_GRAIN : UINT64_MAX;
}

/* Each piece is some whole patterns, or a part of one that has a seam in it. */
static berth_status fill_view(struct passage passage, berth_view to, berth_const_view pattern)
{
    TRY(machine_or_default(&passage.machine));
    TRY(check_fill(passage.machine, to, pattern));
    for (uint64_t done = 0; done < to.bytes;) {
        berth_view piece = berth_view_of((char *)to.address + done, to.bytes - done);
        berth_pointer_info target;
        TRY(pointer_describe_piece(passage.machine, "destination", berth_view_const(piece), &target,
                                   &piece.bytes));
        piece.bytes = min_u64(piece.bytes, longest_memset(&passage, &target, piece.address));
        if (piece.bytes < to.bytes && views_overlap(to, pattern))
            return FAIL(BERTH_ERROR_UNSUPPORTED,
                        "the pattern lies in a destination that spans several memories");
        uint64_t phase = done % pattern.bytes;
        if (phase)
            piece.bytes = min_u64(piece.bytes, pattern.bytes - phase);
        berth_const_view part = {(const char *)pattern.address + phase,
                                 min_u64(pattern.bytes, piece.bytes)};
        piece.bytes -= piece.bytes % part.bytes;
        TRY(fill_seamless(passage, &target, piece, part));
        done += piece.bytes;
    }
    return BERTH_OK;
}

berth_status berth_fill(berth_machine *machine, berth_view to, berth_const_view pattern)
{
    return fill_view((struct passage){.machine = machine, .blocking = true}, to, pattern);
}

berth_status berth_fill_async(berth_machine *machine, berth_view to, berth_const_view pattern,
                              berth_stream stream)
{
    return fill_view((struct passage){.machine = machine, .stream = stream}, to, pattern);
}
