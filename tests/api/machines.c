/* Bad arguments to machines, their topology and their simulator, and to what needs no machine. */
#include "tests/api/table.h"

#define MACHINE(...) &(berth_machine_desc){.driver = "sim", __VA_ARGS__}, &out.machine
#define LINK(...) MACHINE(.links = &(berth_link_speed){__VA_ARGS__}, .link_count = 1)

TABLE(machines)
{
    IS_NULL(berth_machine_create(NULL, NULL), "machine");
    INVALID(berth_machine_create(&(berth_machine_desc){.driver = "gpu"}, &out.machine), "gpu");
    INVALID(berth_machine_create(MACHINE(.sim_machine = "h100x0")), "h100x0");
    INVALID(berth_machine_create(MACHINE(.sim_threads = 3)), "BERTH_SIM_THREADS");
    INVALID(berth_machine_create(MACHINE(.sim_timing_only = -1)), "BERTH_SIM_TIMING_ONLY");
    INVALID(berth_machine_create(MACHINE(.reserved = 1)), "reserved");
    INVALID(berth_machine_create(MACHINE(.device_split = HALF + 1)), "BERTH_DEVICE_SPLIT");
    INVALID(berth_machine_create(MACHINE(.domains = HALF + 1)), "BERTH_DOMAINS");
    INVALID(berth_machine_create(MACHINE(.sim_link = UINT64_MAX)), "BERTH_SIM_LINK");
    INVALID(berth_machine_create(MACHINE(.sim_link_both = UINT64_MAX)), "BERTH_SIM_LINK_BOTH");
    IS_NULL(berth_machine_create(MACHINE(.link_count = 1)), "links");
    INVALID(
        berth_machine_create(MACHINE(.links = &(berth_link_speed){-1, 0, 1}, .link_count = HALF)),
        "link_count");
    INVALID(berth_machine_create(LINK(INT_MIN, 0, 1)), "`from`");
    INVALID(berth_machine_create(LINK(-1, INT_MAX, 1)), "`to`");
    INVALID(berth_machine_create(LINK(-1, 0, 0)), "bytes_per_second");
    INVALID(berth_machine_create(LINK(-1, 0, -1)), "bytes_per_second");
    INVALID(berth_machine_create(LINK(-1, 0, NAN)), "bytes_per_second");
    ANSWERS(berth_machine_destroy(NULL) == BERTH_OK);
    INVALID(berth_machine_destroy(the.machine), "context");
    IS_NULL(berth_machine_query(the.machine, NULL), "info");
    IS_NULL(berth_machine_peer_access(the.machine, 0, 1, NULL), "possible");
    NO_DEVICE(berth_machine_peer_access(the.machine, -1, 1, &out.truth), "-1");
    NO_DEVICE(berth_machine_peer_access(the.machine, 0, INT_MAX, &out.truth), "2147483647");
    IS_NULL(berth_machine_granularity(the.machine, NULL), "bytes");
    ANSWERS(berth_machine_now(the.machine) >= 0);
}

TABLE(topology)
{
    IS_NULL(berth_device_query(the.machine, 0, NULL), "info");
    NO_DEVICE(berth_device_query(the.machine, 8, &out.device_info), "device 8");
    NO_DEVICE(berth_device_query(the.machine, INT_MIN, &out.device_info), "-2147483648");
    IS_NULL(berth_node_query(the.machine, 0, NULL), "info");
    INVALID(berth_node_query(the.machine, -1, &out.node_info), "`nth` is -1");
    INVALID(berth_node_query(the.machine, INT_MAX, &out.node_info), "`nth`");
    ANSWERS(berth_link_class_name(-1) == berth_link_class_name(99));
    IS_NULL(berth_machine_route(the.machine, HOST, HOST, NULL), "route");
    INVALID(berth_machine_route(the.machine, ODD_PLACE, HOST, &out.route), "invalid place");
    INVALID(berth_machine_route(the.machine, HOST, alien.user, &out.route), "another machine");
    NO_DEVICE(berth_machine_route(the.machine, HOST, berth_place_device(64), &out.route), "64");
    IS_NULL(berth_machine_find_devices(the.machine, NULL, NULL, 0, NULL), "count");
    IS_NULL(berth_machine_find_devices(the.machine, NULL, NULL, HALF, &out.u64), "devices");
    NO_DEVICE(berth_machine_find_devices(the.machine, &(berth_device_filter){.peers_with = HALF},
                                         NULL, 0, &out.u64),
              "peers_with", "63");
}

#define LIST(...)                     \
    the.machine, &(berth_device_list) \
    {                                 \
        __VA_ARGS__                   \
    }
#define ROLES(...)              \
    the.machine, &(berth_roles) \
    {                           \
        __VA_ARGS__             \
    }

TABLE(assignment)
{
    const int one[] = {0};
    ANSWERS(berth_device_list_check(LIST(NULL, 1)) == BERTH_LIST_MALFORMED);
    ANSWERS(berth_device_list_check(LIST(one, UINT32_MAX)) == BERTH_LIST_MALFORMED);
    ANSWERS(berth_device_list_check(LIST(one, 1, INT_MIN)) == BERTH_LIST_BAD_DEFAULT);
    IS_NULL(berth_device_list_deal(LIST(0), 0, NULL), "device");
    INVALID(berth_device_list_deal(LIST(one, UINT32_MAX), 0, &out.integer), "`count`");
    NO_DEVICE(berth_device_list_deal(LIST((int[]){0, -1}, 2), HALF, &out.integer), "entry 1");
    NO_DEVICE(berth_device_bind(the.machine, -1), "device -1");
    ANSWERS(berth_device_unbind(the.machine) == BERTH_OK);
    IS_NULL(berth_role_place(ROLES(0), BERTH_ROLE_DATA, 0, NULL), "place");
    INVALID(berth_role_place(ROLES(0), -1, 0, &out.place), "no role");
    NO_DEVICE(berth_role_place(ROLES(0), BERTH_ROLE_DATA, INT_MAX, &out.place), "2147483647");
    INVALID(berth_role_place(ROLES(ODD_PLACE), BERTH_ROLE_DATA, 0, &out.place), "invalid place");
    IS_NULL(berth_role_resource(ROLES(0), BERTH_ROLE_DATA, 0, NULL), "resource");
    INVALID(berth_role_resource(ROLES(0), 3, 0, &out.resource), "no role");
    INVALID(berth_role_resource(ROLES(alien.user), 0, 0, &out.resource), "another machine");
}

#define SAMPLE(...)                          \
    the.machine, "task", &(berth_sim_sample) \
    {                                        \
        __VA_ARGS__                          \
    }

TABLE(simulator)
{
    berth_machine *real;
    EXPECT_OK(berth_machine_create(&(berth_machine_desc){.driver = "none"}, &real));
    rows_resume();
    ANSWERS(berth_sim_check(real) == BERTH_OK);
    ANSWERS(berth_sim_failure_pending(real) == false);
    REFUSED(berth_sim_fail_call(real, 1), BERTH_ERROR_UNSUPPORTED, "only the simulator");
    REFUSED(berth_sim_fail_allocation(real, 1), BERTH_ERROR_UNSUPPORTED, "only the simulator");
    REFUSED(berth_sim_fault_device(real, 0), BERTH_ERROR_UNSUPPORTED, "only the simulator");
    EXPECT_OK(berth_machine_destroy(real));

    IS_NULL(berth_sim_calibrate(the.machine, NULL, NULL, 0), "name");
    IS_NULL(berth_sim_calibrate(the.machine, "task", NULL, 1), "samples");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = 1), UINT64_MAX), "`count`");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = 0), 1), "`alone`");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = NAN), 1), "`alone`");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = 1, .crowded = -1), 1), "`crowded`");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = 1, .host = INFINITY), 1), "`host`");
    INVALID(berth_sim_calibrate(SAMPLE(.alone = 1, .cost.flops = NAN), 1), "cost");
    NO_DEVICE(berth_sim_fault_device(the.machine, 8), "device 8");
    NO_DEVICE(berth_sim_fragment_device(the.machine, -1), "device -1");
    NO_DEVICE(berth_sim_stall_device(the.machine, INT_MAX, 1), "2147483647");
    INVALID(berth_sim_stall_device(the.machine, 0, -1), "stall", "-1");
    INVALID(berth_sim_stall_device(the.machine, 0, NAN), "stall", "nan");
}

TABLE(what_needs_no_machine)
{
    ANSWERS(berth_version()[0] == '0' + BERTH_VERSION_MAJOR);
    ANSWERS(berth_last_error()[0] == '\0');
    ANSWERS(berth_status_name(-1) == berth_status_name(99));
    ANSWERS(berth_thread_set_interrupter(NULL) == NULL);
    INVALID(berth_log_set(-1, NULL, NULL), "no log level");
    INVALID(berth_log_set(BERTH_LOG_DEBUG + 1, NULL, NULL), "no log level");
    ANSWERS(berth_setting_count() > 0);
    IS_NULL(berth_setting_query(0, NULL), "info");
    INVALID(berth_setting_query(berth_setting_count(), &out.setting_info), "no setting");
    INVALID(berth_setting_query(HALF, &out.setting_info), "no setting");
    ANSWERS(berth_owner_blocked(0, 0, 1) == BERTH_NO_RANK);
    ANSWERS(berth_owner_blocked(0, 1, INT_MIN) == BERTH_NO_RANK);
    ANSWERS(berth_owner_blocked(UINT64_MAX - 1, UINT64_MAX, INT_MAX) == INT_MAX - 1);
    ANSWERS(berth_owner_cyclic(0, 0, (berth_rank_grid){-1, -1}) == BERTH_NO_RANK);
    ANSWERS(berth_owner_cyclic(HALF, HALF, (berth_rank_grid){INT_MAX, 2}) == BERTH_NO_RANK);
    ANSWERS(berth_rank_grid_of(INT_MAX).columns == INT_MAX);
    ANSWERS(berth_owner_cyclic(0, 0, berth_rank_grid_of(INT_MIN)) == BERTH_NO_RANK);
    ANSWERS(berth_range_count((berth_range){0, UINT64_MAX, 0, 0}) == 0);
    ANSWERS(berth_range_count((berth_range){UINT64_MAX, 0, 1, 1}) == 0);
    ANSWERS(berth_range_count((berth_range){0, UINT64_MAX, HALF, HALF}) == UINT64_MAX);
}
