/* A user's program, both C and C++, that insists on a GPU where there is none. */
#include <berth/berth.h>
#include <stdio.h>

int main(void)
{
    berth_machine_info info;
    if (berth_machine_query(NULL, &info) != BERTH_OK || info.devices != 0 || !info.no_device)
        return 1;

    const berth_machine_desc with_gpu = {.driver = "cuda"};
    berth_machine *machine;
    berth_status status = berth_machine_create(&with_gpu, &machine);
    printf("%s: %s\n", berth_status_name(status), berth_last_error());
    return status == BERTH_ERROR_NO_DEVICE ? 0 : 1;
}
