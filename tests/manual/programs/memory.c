/* Runs on: h100x1 h100x8 pciex4 gpu */
#include "tests/manual/programs/expect.h"

static const float one = 1;

static berth_resource *resource_of(berth_place place)
{
    berth_resource *resource = NULL;
    EXPECT(berth_place_resource(NULL, place, &resource) == BERTH_OK);
    return resource;
}

static berth_buffer floats_at(berth_place place, uint64_t count)
{
    berth_buffer buffer = {0};
    EXPECT(berth_buffer_create(resource_of(place), count, sizeof(float), &buffer) == BERTH_OK);
    return buffer;
}

/* Stands for a kernel. */
static void launch(void *address, uint64_t count, berth_stream stream)
{
    berth_fill_async(NULL, berth_view_of(address, count * sizeof one), BERTH_CONST_VIEW(one),
                     stream);
}

static void buffers(berth_stream stream)
{
    const uint64_t count = 1000;
    berth_resource *device = resource_of(berth_place_device(0));
    berth_resource *pinned = resource_of(berth_place_host());

    berth_buffer values, on_host;
    berth_buffer_create_on(device, count, sizeof(float), stream, &values);
    launch(values.address, count, stream);
    berth_buffer_clone(&values, pinned, &on_host); /* waits, since the host can read it */
    berth_buffer_destroy(&values);                 /* freed in stream order */

    expect_no_failure();
    EXPECT(((const float *)on_host.address)[count - 1] == 1);
    berth_buffer_destroy(&on_host);
}

static void copies(berth_stream stream)
{
    const float table[] = {5, 6, 7};
    berth_buffer on_device = floats_at(berth_place_device(0), 3);
    berth_buffer on_host = floats_at(berth_place_host(), 3);
    berth_view device_view = berth_buffer_view(&on_device);
    berth_view pinned_view = berth_buffer_view(&on_host);
    const float *device_total = on_device.address, *arrived = on_host.address;
    float total = 0;

    berth_copy(NULL, device_view, BERTH_CONST_VIEW(table)); /* returns once the bytes are there */
    BERTH_COPY_VALUE(NULL, &total, device_total);           /* one object */

    /* These are ordered in the stream. A pattern may have any length. */
    berth_fill_async(NULL, device_view, BERTH_CONST_VIEW(one), stream);
    berth_copy_async(NULL, pinned_view, berth_view_const(device_view), stream);

    berth_stream_wait(NULL, stream);
    EXPECT(total == 5 && arrived[0] == 1 && arrived[2] == 1);
    berth_buffer_destroy(&on_device);
    berth_buffer_destroy(&on_host);
}

static void boxes(void)
{
    static float rows[64][1024], corner[16][16], sampled[64][1024];
    for (int y = 0; y < 64; y++)
        for (int x = 0; x < 1024; x++)
            rows[y][x] = (float)(1024 * y + x);
    berth_const_view image = BERTH_CONST_VIEW(rows);
    berth_view tile = BERTH_VIEW(corner);
    berth_array *texture;
    berth_array_create(
        &(berth_array_desc){.format = BERTH_ARRAY_FLOAT32, .width = 1024, .height = 64}, &texture);

    const berth_copy_desc cut_out = {
        .to = {.view = tile},
        .from = {.view = image, .pitch = 4096, .x = 64, .y = 32},
        .width = 16,
        .height = 16,
        .element_size = sizeof(float),
    };
    berth_copy_box(NULL, &cut_out);

    const berth_copy_desc upload = {
        .to.array = texture, .from.view = image, .whole_array = BERTH_ON};
    berth_copy_box(NULL, &upload);

    const berth_copy_desc download = {
        .to.view = BERTH_VIEW(sampled), .from.array = texture, .whole_array = BERTH_ON};
    berth_copy_box(NULL, &download);
    EXPECT(corner[0][0] == rows[32][64] && corner[15][15] == rows[47][79]);
    EXPECT(sampled[63][1023] == rows[63][1023]);
    berth_array_destroy(texture);
}

int main(void)
{
    berth_stream stream;
    EXPECT(berth_place_stream(NULL, berth_place_device(0), &stream) == BERTH_OK);
    buffers(stream);
    copies(stream);
    boxes();
    expect_no_failure();
}
