#include "places/staging.h"

#include "support/bits.h"

static const uint64_t CHUNK_BYTES = 2 << 20;

static bool open_chunks(struct staging *staging)
{
    for (int i = 0; i < STAGING_CHUNKS; i++)
        if (!staging->chunks[i].moved &&
            CU(staging->device->driver, EventCreate)(&staging->chunks[i].moved,
                                                     CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
            return false;
    return staging->memory ||
           berth_resource_allocate(&staging->device->machine->pinned, STAGING_CHUNKS * CHUNK_BYTES,
                                   0, (void **)&staging->memory) == BERTH_OK;
}

void staging_close(struct staging *staging)
{
    for (int i = 0; i < STAGING_CHUNKS; i++)
        if (staging->chunks[i].moved)
            CU(staging->device->driver, EventDestroy)(staging->chunks[i].moved);
    berth_resource_deallocate(&staging->device->machine->pinned, staging->memory,
                              STAGING_CHUNKS * CHUNK_BYTES, 0);
}

static CUresult finish_chunk(struct staging *staging, struct chunk *chunk)
{
    if (!chunk->busy)
        return CUDA_SUCCESS;
    chunk->busy = false;
    CUresult result = CU(staging->device->driver, EventSynchronize)(chunk->moved);
    if (result == CUDA_SUCCESS && chunk->drain.rows.extent)
        plane_copy_on_host(staging->device->machine, &chunk->drain);
    return result;
}

/* Sends a piece that fits a chunk on its way, through the chunk whose turn it is. */
static CUresult start_piece(struct staging *staging, uint64_t turn, struct plane piece, bool upload)
{
    struct chunk *chunk = &staging->chunks[turn % STAGING_CHUNKS];
    char *memory = staging->memory + turn % STAGING_CHUNKS * CHUNK_BYTES;
    CUresult result = finish_chunk(staging, chunk);
    if (result != CUDA_SUCCESS)
        return result;

    struct plane in = piece;
    struct plane out = piece;
    out.from = in.to = memory;
    out.rows.from_stride = in.rows.to_stride = piece.width;
    if (upload)
        plane_copy_on_host(staging->device->machine, &in);
    chunk->drain = upload ? (struct plane){0} : out;

    result = plane_copy_async(staging->device->driver, upload ? &out : &in, staging->stream);
    if (result == CUDA_SUCCESS)
        result = CU(staging->device->driver, EventRecord)(chunk->moved, staging->stream);
    chunk->busy = result == CUDA_SUCCESS;
    return result;
}

static CUresult start_plane(struct staging *staging, uint64_t *turn, struct plane plane,
                            bool upload)
{
    uint64_t rows_per_piece = max_u64(CHUNK_BYTES / plane.width, 1);
    for (uint64_t row = 0; row < plane.rows.extent; row += rows_per_piece)
        for (uint64_t offset = 0; offset < plane.width; offset += CHUNK_BYTES) {
            struct plane piece = plane;
            piece.to += row * plane.rows.to_stride + offset;
            piece.from += row * plane.rows.from_stride + offset;
            piece.width = min_u64(plane.width - offset, CHUNK_BYTES);
            piece.rows.extent = min_u64(plane.rows.extent - row, rows_per_piece);
            CUresult result = start_piece(staging, (*turn)++, piece, upload);
            if (result != CUDA_SUCCESS)
                return result;
        }
    return CUDA_SUCCESS;
}

static CUresult copy_through_chunks(struct staging *staging, const struct box_copy *copy,
                                    bool upload)
{
    CUresult result = CUDA_SUCCESS;
    uint64_t turn = 0;
    uint64_t planes = copy_plane_count(copy);
    for (uint64_t index = 0; index < planes && result == CUDA_SUCCESS; index++)
        result = start_plane(staging, &turn, copy_plane(copy, index), upload);

    for (uint64_t i = 0; i < STAGING_CHUNKS; i++) {
        CUresult last = finish_chunk(staging, &staging->chunks[(turn + i) % STAGING_CHUNKS]);
        result = result != CUDA_SUCCESS ? result : last;
    }
    return result;
}

CUresult staging_copy(struct staging *staging, const struct box_copy *copy, bool upload)
{
    struct driver *driver = staging->device->driver;
    bool staged = open_chunks(staging);
    /* With no pinned memory to be had, the driver's own slower staging still works. */
    CUresult result = staged ? copy_through_chunks(staging, copy, upload)
                             : copy_async(driver, copy, staging->stream);
    if (staged && result == CUDA_SUCCESS)
        return result;
    CUresult drained = stream_drain(driver, staging->stream);
    return result != CUDA_SUCCESS ? result : drained;
}
