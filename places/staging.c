#include "places/staging.h"

#include "places/topology/fabric.h"
#include "support/bits.h"

#include <math.h>

static const uint64_t CHUNK_BYTES = 2 << 20;
/* Less than this is copied sooner than another hand wakes up. */
static const uint64_t SMALLEST_SHARE = 512 << 10;

static berth_resource *chunk_resource(const struct device *device)
{
    return fabric_pinned_near(device->machine, device->ordinal);
}

static bool open_chunks(struct hand *hand)
{
    struct device *device = hand->staging->device;
    for (int i = 0; i < STAGING_CHUNKS; i++)
        if (!hand->chunks[i].moved &&
            CU(device->driver, EventCreate)(&hand->chunks[i].moved, CU_EVENT_DISABLE_TIMING) !=
                CUDA_SUCCESS)
            return false;
    return hand->memory ||
           berth_resource_allocate(chunk_resource(device), STAGING_CHUNKS * CHUNK_BYTES, 0,
                                   (void **)&hand->memory) == BERTH_OK;
}

static CUresult finish_chunk(const struct device *device, struct chunk *chunk)
{
    if (!chunk->busy)
        return CUDA_SUCCESS;
    chunk->busy = false;
    CUresult result = CU(device->driver, EventSynchronize)(chunk->moved);
    if (result == CUDA_SUCCESS && chunk->drain.rows.extent)
        plane_copy_on_host(device->machine, &chunk->drain);
    return result;
}

/* Sends a piece on its way, through the chunk whose turn it is. */
static CUresult start_piece(struct hand *hand, uint64_t turn, struct plane piece)
{
    const struct staging *staging = hand->staging;
    struct device *device = staging->device;
    struct chunk *chunk = &hand->chunks[turn % STAGING_CHUNKS];
    CUresult result = finish_chunk(device, chunk);
    if (result != CUDA_SUCCESS)
        return result;

    struct plane in = piece;
    struct plane out = piece;
    out.from = in.to = hand->memory + turn % STAGING_CHUNKS * CHUNK_BYTES;
    out.rows.from_stride = in.rows.to_stride = piece.width;
    if (staging->upload)
        plane_copy_on_host(device->machine, &in);
    chunk->drain = staging->upload ? (struct plane){0} : out;

    result = plane_copy_async(device->driver, staging->upload ? &out : &in, staging->stream);
    if (result == CUDA_SUCCESS)
        result = CU(device->driver, EventRecord)(chunk->moved, staging->stream);
    chunk->busy = result == CUDA_SUCCESS;
    return result;
}

/* A piece is some whole rows of one plane, or part of one long row. False if none is left. */
static bool take_piece(struct staging *staging, struct plane *piece)
{
    const struct box_copy *copy = staging->copy;
    uint64_t rows = max_u64(staging->piece_bytes / copy->width, 1);
    uint64_t across = divide_up(copy->width, staging->piece_bytes);
    uint64_t down = divide_up(copy_plane(copy, 0).rows.extent, rows);
    uint64_t index = staging->next_piece++;
    if (index / across / down >= copy_plane_count(copy))
        return false;

    uint64_t offset = index % across * staging->piece_bytes;
    uint64_t row = index / across % down * rows;
    *piece = copy_plane(copy, index / across / down);
    piece->to += row * piece->rows.to_stride + offset;
    piece->from += row * piece->rows.from_stride + offset;
    piece->width = min_u64(piece->width - offset, staging->piece_bytes);
    piece->rows.extent = min_u64(piece->rows.extent - row, rows);
    return true;
}

static CUresult first_failure(CUresult first, CUresult second)
{
    return first != CUDA_SUCCESS ? first : second;
}

static CUresult copy_pieces(struct hand *hand)
{
    CUresult result = CUDA_SUCCESS;
    uint64_t turn = 0;
    struct plane piece;
    while (result == CUDA_SUCCESS && take_piece(hand->staging, &piece))
        result = start_piece(hand, turn++, piece);
    for (uint64_t i = 0; i < STAGING_CHUNKS; i++)
        result = first_failure(result, finish_chunk(hand->staging->device,
                                                    &hand->chunks[(turn + i) % STAGING_CHUNKS]));
    return result;
}

/* A hand that cannot get ready takes no piece, and the others do its share. */
static void help(struct hand *hand)
{
    hand->result = CUDA_SUCCESS;
    if (device_enter(hand->staging->device) != BERTH_OK)
        return;
    if (open_chunks(hand))
        hand->result = copy_pieces(hand);
    device_leave(hand->staging->device);
}

static void *hand_main(void *argument)
{
    struct hand *hand = argument;
    captures_disregard(hand->staging->device->driver);
    for (;;) {
        while (!hand->called)
            bell_await(&hand->bell, INFINITY);
        if (!hand->staging->copy)
            return NULL;
        help(hand);
        hand->called = false;
        bell_ring(&hand->staging->hand_done);
    }
}

static void call(struct hand *hand)
{
    hand->called = true;
    bell_ring(&hand->bell);
}

/* Returns how many are at work, the caller's own included. */
static unsigned call_hands(struct staging *staging, unsigned wanted)
{
    struct device *device = staging->device;
    for (unsigned count = 1; count < wanted; count++) {
        struct hand *hand = &staging->hands[count];
        if (!hand->has_thread) {
            hand->staging = staging;
            if (thread_start("berth-stage", hand_main, hand, &hand->thread) != BERTH_OK)
                return count;
            hand->has_thread = true;
            fabric_bind_near(device->machine, hand->thread, device->ordinal);
        }
        call(hand);
    }
    return wanted;
}

static CUresult copy_through_chunks(struct staging *staging, const struct box_copy *copy,
                                    bool upload)
{
    const berth_machine *machine = staging->device->machine;
    uint64_t bytes = copy_bytes(copy);
    uint64_t most = machine->stepped ? 1 : min_u64((uint64_t)machine->cores, STAGING_HANDS);
    uint64_t wanted = min_u64(max_u64(bytes / SMALLEST_SHARE, 1), most);
    staging->copy = copy;
    staging->upload = upload;
    staging->piece_bytes =
        min_u64(round_up(divide_up(bytes, wanted), DEFAULT_ALIGNMENT), CHUNK_BYTES);
    staging->next_piece = 0;

    unsigned count = call_hands(staging, (unsigned)wanted);
    CUresult result = copy_pieces(&staging->hands[0]);
    for (struct hand *hand = staging->hands + 1; hand < staging->hands + count; hand++) {
        while (hand->called)
            bell_await(&staging->hand_done, INFINITY);
        result = first_failure(result, hand->result);
    }
    return result;
}

CUresult staging_copy(struct staging *staging, const struct box_copy *copy, bool upload)
{
    struct driver *driver = staging->device->driver;
    staging->hands[0].staging = staging;
    bool staged = open_chunks(&staging->hands[0]);
    /* With no pinned memory to be had, the driver's own slower staging still works. */
    CUresult result = staged ? copy_through_chunks(staging, copy, upload)
                             : copy_async(driver, copy, staging->stream);
    if (staged && result == CUDA_SUCCESS)
        return result;
    return first_failure(result, stream_drain(driver, staging->stream));
}

void staging_close(struct staging *staging)
{
    staging->copy = NULL;
    for (struct hand *hand = staging->hands; hand < staging->hands + STAGING_HANDS; hand++) {
        if (hand->has_thread) {
            call(hand);
            pthread_join(hand->thread, NULL);
        }
        for (int i = 0; i < STAGING_CHUNKS; i++)
            if (hand->chunks[i].moved)
                CU(staging->device->driver, EventDestroy)(hand->chunks[i].moved);
        berth_resource_deallocate(chunk_resource(staging->device), hand->memory,
                                  STAGING_CHUNKS * CHUNK_BYTES, 0);
    }
}
