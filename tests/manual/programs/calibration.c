/* Runs on: h100x1 */
#include "tests/manual/programs/expect.h"

static berth_status nothing(berth_task *task)
{
    (void)task;
    return BERTH_OK;
}

static double seconds_of_a_trsm(berth_context *context)
{
    static const berth_kind kind = KIND("trsm", nothing);
    double start = berth_machine_now(NULL);
    BERTH_SUBMIT(context, .kind = &kind, .cost.flops = 8.59e9);
    berth_context_wait(context);
    return berth_machine_now(NULL) - start;
}

int main(void)
{
    berth_machine *machine = NULL;
    berth_context *context = new_context();
    seconds_of_a_trsm(context); /* starts the device */
    EXPECT(seconds_of_a_trsm(context) < 200e-6);

    const berth_sim_sample trsm[] = {
        {{.flops = 1.07e9}, .host = 257e-6, .alone = 349e-6, .crowded = 95e-6, .turns = 24},
        {{.flops = 8.59e9}, .host = 547e-6, .alone = 877e-6, .crowded = 351e-6, .turns = 58},
    };
    berth_sim_calibrate(machine, "trsm", trsm, 2);

    double simulated = seconds_of_a_trsm(context);
    EXPECT(simulated >= 877e-6 && simulated < 1000e-6);
    finish(context);
}
