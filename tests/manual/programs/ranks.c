/* Runs on: h100x8 pciex4 */
#include "tests/manual/programs/expect.h"

static int device_of(uint64_t rank)
{
    berth_device_list list = {.devices = (int[]){0, 1, 1}, .count = 3};
    int device;
    berth_device_list_deal(NULL, &list, rank, &device); /* the entry at rank % 3 */
    berth_device_bind(NULL, device);

    berth_place current;
    berth_place_current_device(NULL, &current);
    expect_no_failure();
    return current.device;
}

int main(void)
{
    EXPECT(device_of(0) == 0 && device_of(2) == 1 && device_of(3) == 0 && device_of(4) == 1);
}
