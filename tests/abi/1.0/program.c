/* A program of release 1.0, in C11 and C++20 at once. It is frozen: if a later release cannot
 * compile or run it, mend that release. It uses every struct that may grow, with no GPU and on the
 * simulator. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#ifdef AS_RECORDED
#include "berth.h"
#else
#include <berth/berth.h>
#include <berth/network.h>
#include <berth/sim.h>
#endif

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == BERTH_OK)

/* A pointer to a struct with nothing after it, so that a library which reads or writes its own,
 * longer version faults. An output is given the initialiser of its first field. */
#define FENCED(type, name, ...)                \
    const type name##_value[] = {__VA_ARGS__}; \
    type *const name = (type *)before_a_fence(name##_value, sizeof name##_value)

#define N 64

static berth_machine *machine;
static bool simulated;

static void check(bool holds, const char *text, int line)
{
    if (holds)
        return;
    fprintf(stderr, "line %d, %s: %s is false. The last error: %s\n", line,
            simulated ? "simulated" : "with no GPU", text, berth_last_error());
    exit(1);
}

static void *before_a_fence(const void *value, size_t bytes)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = (char *)mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED && mprotect(pages, page, PROT_READ | PROT_WRITE) == 0);
    return memcpy(pages + page - bytes, value, bytes);
}

static bool is_odd(void *user, int device, const berth_device_info *info)
{
    ++*(int *)user;
    return info->cuda_device == device && device % 2;
}

static void ask_about_the_machine(void)
{
    FENCED(berth_machine_info, info, {.driver = NULL});
    OK(berth_machine_query(machine, info));
    CHECK(strcmp(info->driver, simulated ? "sim" : "none") == 0);
    CHECK(info->devices == (simulated ? 8 : 0) && info->device_split == 1 && !info->timing_only);

    FENCED(berth_node_info, node, {.number = -1});
    OK(berth_node_query(machine, 0, node));
    CHECK(node->number >= 0 && node->memory_bytes > 0);

    FENCED(berth_setting_info, setting, {.name = NULL});
    OK(berth_setting_query(berth_setting_count() - 1, setting));
    CHECK(strncmp(setting->name, "BERTH_", 6) == 0 && *setting->help);

    int asked = 0, devices[8];
    uint64_t count;
    FENCED(berth_device_filter, filter, {.accept = is_odd, .user = &asked});
    OK(berth_machine_find_devices(machine, filter, devices, 8, &count));
    CHECK(asked == info->devices && count == (simulated ? 4 : 0));

    berth_place place;
    FENCED(berth_roles, roles, {.other = berth_place_managed()});
    OK(berth_role_place(machine, roles, BERTH_ROLE_OTHER, 0, &place));
    CHECK(berth_place_is(place, BERTH_PLACE_MANAGED));

    FENCED(berth_device_list, list, {.devices = devices, .count = (uint32_t)count});
    CHECK(berth_device_list_check(machine, list) ==
          (simulated ? BERTH_LIST_VALID : BERTH_LIST_NO_DEVICE));
    if (!simulated)
        return;

    int dealt;
    OK(berth_device_list_deal(machine, list, 6, &dealt));
    FENCED(berth_device_info, device, {.name = NULL});
    OK(berth_device_query(machine, dealt, device));
    CHECK(device->cuda_device == 5 && device->peers == 0xdf && device->sms > 0);

    berth_route route;
    OK(berth_machine_route(machine, berth_place_device(0), berth_place_device(1), &route));
    CHECK(route.link == BERTH_LINK_NVLINK && route.bytes_per_second == 1e9);
}

struct tally {
    uint64_t allocated, hooked;
    int destroyed;
};

static berth_status allocate(void *user, uint64_t bytes, uint64_t alignment, void **address)
{
    ((struct tally *)user)->allocated += bytes;
    return posix_memalign(address, alignment, bytes) ? BERTH_ERROR_OUT_OF_MEMORY : BERTH_OK;
}

static berth_status deallocate(void *user, void *address, uint64_t bytes, uint64_t alignment)
{
    CHECK((uintptr_t)address % alignment == 0);
    ((struct tally *)user)->allocated -= bytes;
    free(address);
    return BERTH_OK;
}

static berth_status hook(void *user, void *address, uint64_t bytes)
{
    ((struct tally *)user)->hooked += bytes;
    return address ? BERTH_OK : BERTH_ERROR_INVALID;
}

static void unhook(void *user, void *address, uint64_t bytes)
{
    CHECK(address != NULL);
    ((struct tally *)user)->hooked -= bytes;
}

static void destroy(void *user)
{
    ((struct tally *)user)->destroyed++;
}

static void use_resources(void)
{
    struct tally tally = {0, 0, 0};
    berth_resource *own, *hooked;
    FENCED(berth_resource_desc, desc,
           {.machine = machine,
            .name = "own",
            .place = berth_place_host(),
            .alignment = 512,
            .user = &tally,
            .allocate = allocate,
            .deallocate = deallocate,
            .destroy = destroy});
    OK(berth_resource_create(desc, &own));
    FENCED(berth_resource_info, info, {.name = NULL});
    OK(berth_resource_query(own, info));
    CHECK(strcmp(info->name, "own") == 0 && info->alignment == 512);
    CHECK(info->capabilities == BERTH_RESOURCE_HOST_ACCESSIBLE);

    FENCED(berth_hooks_desc, hooks, {own, &tally, hook, unhook, destroy});
    OK(berth_resource_create_hooked(hooks, &hooked));
    FENCED(berth_buffer, buffer, {.address = NULL});
    OK(berth_buffer_create(hooked, N, 8, buffer));
    CHECK(berth_buffer_count(buffer) == N && tally.allocated == N * 8 && tally.hooked == N * 8);
    OK(berth_buffer_destroy(buffer));
    berth_resource_release(hooked);
    berth_resource_release(own);
    CHECK(tally.allocated == 0 && tally.hooked == 0 && tally.destroyed == 2);
}

static void copy_through_an_array(berth_const_view from)
{
    berth_array *array;
    FENCED(berth_array_desc, desc,
           {.machine = machine, .format = BERTH_ARRAY_INT32, .width = 4, .height = 2, .depth = 2});
    CHECK(berth_array_create(desc, &array) == (simulated ? BERTH_OK : BERTH_ERROR_NO_DEVICE));
    if (!simulated)
        return;
    FENCED(berth_array_info, info, {.cuda_array = NULL});
    OK(berth_array_query(array, info));
    CHECK(info->element_size == 4 && info->depth == 2 && info->bytes == 64);

    int32_t back[16] = {0};
    FENCED(berth_copy_desc, copies,
           {.to = {.array = array}, .from = {.view = from}, .whole_array = BERTH_ON},
           {.to = {.view = BERTH_VIEW(back)}, .from = {.array = array}, .whole_array = BERTH_ON});
    OK(berth_copy_box(machine, &copies[0]));
    OK(berth_copy_box(machine, &copies[1]));
    CHECK(memcmp(back, from.address, sizeof back) == 0);
    OK(berth_array_destroy(array));
}

static void move_bytes(void)
{
    berth_resource *resource;
    berth_buffer pinned, managed;
    FENCED(berth_pinned_desc, pinning, {.machine = machine, .portable = BERTH_ON});
    OK(berth_resource_create_pinned(pinning, &resource));
    OK(berth_buffer_create(resource, N, 4, &pinned));
    FENCED(berth_managed_desc, managing, {machine, N, 4, 2 * N});
    OK(berth_buffer_create_managed(managing, &managed));
    CHECK(managed.bytes == 4 * N && managed.capacity == 8 * N);

    const int32_t pattern[] = {1, 2, 3, 4, 5, 6, 7, 8};
    OK(berth_fill(machine, berth_buffer_view(&managed), BERTH_CONST_VIEW(pattern)));
    OK(berth_copy(machine, berth_buffer_view(&pinned), berth_buffer_const_view(&managed)));
    int32_t last = 0, corner[4] = {0};
    OK(BERTH_COPY_VALUE(machine, &last, (int32_t *)pinned.address + N - 1));
    FENCED(berth_copy_desc, box,
           {.to = {.view = BERTH_VIEW(corner)},
            .from = {.view = berth_buffer_const_view(&pinned), .pitch = 16, .x = 2},
            .width = 2,
            .height = 2,
            .element_size = 4});
    OK(berth_copy_box(machine, box));
    CHECK(last == 8 && corner[0] == 3 && corner[1] == 4 && corner[2] == 7 && corner[3] == 8);
    copy_through_an_array(berth_buffer_const_view(&pinned));

    berth_registration *registration;
    FENCED(berth_registration_desc, registering, {machine, BERTH_VIEW(corner)});
    OK(berth_registration_create(registering, &registration));
    FENCED(berth_pointer_info, info, {.kind = BERTH_POINTER_DEVICE});
    OK(berth_pointer_query(machine, &corner[1], info));
    CHECK(info->kind == (simulated ? BERTH_POINTER_PINNED : BERTH_POINTER_PAGEABLE));
    CHECK(info->allocation.bytes == (simulated ? sizeof corner : 0));
    OK(berth_registration_destroy(registration));

    OK(berth_buffer_destroy(&managed));
    OK(berth_buffer_destroy(&pinned));
    berth_resource_release(resource);
}

static void divide_an_array(void)
{
    const berth_partition cyclic = {.axis = {{.rule = BERTH_TILED, .tile = 4}}};
    const berth_grid_shape pair = {1, {2}};
    berth_share share;
    OK(berth_partition_share(&cyclic, BERTH_SHAPE(double, N), pair, 1, &share));
    CHECK(share.axis[0].begin == 4 && berth_range_next(share.axis[0], 7) == 12);

    berth_plan *plan;
    OK(berth_plan_create(&cyclic, BERTH_SHAPE(double, N), pair, 64, &plan));
    FENCED(berth_plan_info, info, {.block_bytes = 0});
    OK(berth_plan_query(plan, info));
    CHECK(info->blocks == 8 && info->misplaced_bytes == N * 4);
    berth_plan_destroy(plan);
    CHECK(berth_owner_cyclic(1, 2, berth_rank_grid_of(6)) == 5);
}

static double *doubles(berth_task *task, size_t dep)
{
    return (double *)berth_task_data(task, dep);
}

/* On a grid, each member takes its share. */
static berth_status axpy_body(berth_task *task)
{
    double alpha = *(const double *)berth_task_args(task);
    berth_range own = berth_task_share(task, 1).axis[0];
    for (uint64_t i = own.begin; i < own.end; i = berth_range_next(own, i))
        doubles(task, 1)[i] += alpha * doubles(task, 0)[i];
    return berth_task_member(task).count ? BERTH_OK : BERTH_ERROR_INVALID;
}

static berth_status sum_body(berth_task *task)
{
    for (uint64_t i = 0; i < berth_task_extent(task, 0, 0); i++)
        *doubles(task, 1) += doubles(task, 0)[i];
    return BERTH_OK;
}

static berth_status look_left_body(berth_task *task)
{
    *doubles(task, 1) = doubles(task, 0)[-1];
    return BERTH_OK;
}

static berth_status complain_body(berth_task *task)
{
    *berth_task_status_word(task) = 7;
    return BERTH_OK;
}

static const berth_kind axpy = {.name = "axpy", .cuda = axpy_body, .cpu = axpy_body};
static const berth_kind sum = {.name = "sum", .cuda = sum_body, .cpu = sum_body};
static const berth_kind look_left = {"look left", look_left_body, look_left_body};
static const berth_kind complain = {"complain", complain_body, complain_body, BERTH_ON};

static double value_of(berth_data *data, uint64_t index)
{
    berth_lease *lease;
    OK(berth_data_acquire(data, berth_place_host(), BERTH_READ, &lease));
    double value = ((const double *)berth_lease_data(lease))[index];
    OK(berth_lease_release(lease));
    return value;
}

/* Each way adds x to y once. */
static void submit_in_ten_ways(berth_context *context, berth_data *x, berth_data *y)
{
    const double one = 1;
    FENCED(berth_kind, kind, {.name = "fenced", .cpu = axpy_body, .replayable = BERTH_OFF});
    FENCED(berth_kernel, kernel, {.function = &one, .grid = {2}, .block = {N / 2}});
    FENCED(berth_dep, deps, berth_at(berth_read(x), berth_place_host()), berth_update(y));
    FENCED(berth_task_desc, desc,
           {.kind = kind, .kernel = kernel, BERTH_ARGS(one), .deps = deps, .dep_count = 2});
    OK(berth_task_submit(context, desc));
    OK(BERTH_TRY_SUBMIT(context, .kind = &axpy, BERTH_ARGS(one),
                        BERTH_DEPS(berth_read(x), berth_commute(y)), .scratch_bytes = 8,
                        .cost = {.flops = 2 * N}, .priority = 1, BERTH_ON_RANK(0)));

    const berth_box halves[] = {{1, {0}, {N / 2}}, {1, {N / 2}, {N / 2}}};
    for (const berth_box *half = halves; half < halves + 2; half++)
        OK(BERTH_SUBMIT(
            context, .kind = &axpy, BERTH_ARGS(one),
            BERTH_DEPS(berth_within(berth_read(x), half), berth_within(berth_update(y), half))));

    const berth_exec members[] = {simulated ? berth_exec_device(0) : berth_exec_host(),
                                  simulated ? berth_exec_device(1) : berth_exec_host()};
    const berth_reach reach = {.halo = {0}};
    berth_exec grid;
    OK(berth_grid_create(machine, members, 2, NULL, &grid));
    FENCED(berth_dep, shares, berth_read(x), berth_reaching(berth_update(y), &reach));
    OK(BERTH_SUBMIT(context, .kind = &axpy, .on = grid, BERTH_ARGS(one), .deps = shares,
                    .dep_count = 2));

    berth_task *task;
    OK(BERTH_BEGIN(context, &task, .on = berth_exec_host(), BERTH_ARGS(one),
                   BERTH_DEPS(berth_read(x), berth_update(y))));
    OK(berth_task_end(task, axpy_body(task)));

    berth_recording *recording;
    OK(berth_recording_begin(context, &recording));
    OK(berth_task_submit(context, desc));
    OK(BERTH_SUBMIT(context, .kind = &axpy, BERTH_ARGS(one),
                    BERTH_DEPS(berth_read(x), berth_update(y))));
    OK(berth_recording_end(recording));
    OK(berth_recording_repeat(recording, 2));
    berth_recording_destroy(recording);
    OK(berth_task_try_submit(context, desc));
}

/* Element i of x is i. */
static void use_tiles(berth_context *context, berth_data *x)
{
    berth_data *result;
    OK(berth_data_create(context, BERTH_SHAPE(double, 1), &result));
    FENCED(berth_reducer, reducer, {.op = BERTH_REDUCE_SUM, .scalar = BERTH_FLOAT64});
    OK(berth_data_set_reducer(result, reducer));

    berth_tiling *tiling;
    FENCED(berth_tiling_desc, desc, {.axis = {{.count = 4, .halo = 1}}});
    OK(berth_data_split(x, desc, &tiling));
    for (uint64_t i = 0; i < berth_tiling_count(tiling); i++)
        OK(BERTH_SUBMIT(
            context, .kind = &sum,
            BERTH_DEPS(berth_read(berth_tiling_tile(tiling, i)), berth_reduce(result))));
    CHECK(value_of(result, 0) == N * (N - 1) / 2.0);

    FENCED(berth_dep, deps, berth_with_halo(berth_read(berth_tiling_tile_at(tiling, 2, 0))),
           berth_write(result));
    OK(BERTH_SUBMIT(context, .kind = &look_left, .deps = deps, .dep_count = 2));
    CHECK(value_of(result, 0) == N / 2.0 - 1);
    berth_tiling_destroy(tiling);
    berth_data_destroy(result);
}

static void use_operations(berth_context *context, berth_data *x)
{
    berth_group *group;
    berth_data *copy;
    berth_file *file;
    char path[] = "/tmp/berth-abi-XXXXXX";
    CHECK(close(mkstemp(path)) == 0);
    OK(berth_file_open(context, path, BERTH_FILE_UPDATE, &file));
    CHECK(unlink(path) == 0);
    OK(berth_group_create(context, &group));
    OK(berth_data_create(context, BERTH_SHAPE(double, N), &copy));

    const double half = 0.5;
    const berth_box first = {1, {0}, {1}}, last = {1, {N - 1}, {1}};
    FENCED(berth_operation_desc, how, {.group = group, .priority = 1});
    OK(berth_data_fill(copy, BERTH_CONST_VIEW(half), how));
    OK(berth_data_copy_box(copy, &first, x, &last, how));
    OK(berth_file_write(file, 0, copy, how));
    OK(berth_data_copy(copy, x, how));
    CHECK(value_of(copy, 1) == 1);
    OK(berth_file_read(file, 0, sizeof(double[N]), copy, how));
    OK(berth_group_wait(group));
    CHECK(value_of(copy, 0) == N - 1 && value_of(copy, 1) == half);

    OK(BERTH_SUBMIT(context, .kind = &complain, BERTH_DEPS(berth_write(copy)), .group = group));
    CHECK(berth_group_wait(group) == BERTH_ERROR_TASK);
    CHECK(strstr(berth_last_error(), "status word 7") != NULL);
    berth_data_destroy(copy);
    berth_group_destroy(group);
    berth_file_close(file);
}

static void run_tasks(void)
{
    double xs[N], ys[N] = {0};
    for (int i = 0; i < N; i++)
        xs[i] = i;
    struct tally tally = {0, 0, 0};
    const int devices[] = {0, 1};
    berth_context *context;
    FENCED(berth_context_desc, desc,
           {.machine = machine,
            .devices = simulated ? devices : NULL,
            .device_count = simulated ? 2U : 0U,
            .workers = 2,
            .launchers = 1});
    OK(berth_context_create(desc, &context));

    berth_data *x, *y;
    FENCED(berth_data_desc, defining,
           {"x", BERTH_SHAPE(double, N), xs, BERTH_ON, BERTH_DEFAULT, destroy, &tally});
    OK(berth_data_define(context, defining, &x));
    OK(berth_data_wrap(context, ys, BERTH_SHAPE(double, N), &y));
    CHECK(BERTH_SUBMIT(context, .kind = &complain, BERTH_DEPS(berth_write(x))) ==
          BERTH_ERROR_INVALID);
    submit_in_ten_ways(context, x, y);
    use_tiles(context, x);
    use_operations(context, x);
    OK(berth_context_wait(context));
    for (int i = 0; i < N; i++)
        CHECK(ys[i] == 10 * i);

    FENCED(berth_counters, counters, {.tasks_submitted = 0});
    OK(berth_context_counters(context, counters));
    CHECK(counters->tasks_failed == 1 && counters->bytes_received == 0);
    CHECK((counters->tasks_on_device > 0) == simulated);
    OK(berth_context_destroy(context));
    CHECK(tally.destroyed == 1);
}

/* A network of one rank, which has nobody to talk to. */

static berth_status join(void *user, bool ready)
{
    ++*(int *)user;
    return ready ? BERTH_OK : BERTH_ERROR_NETWORK;
}

static berth_status post(void *user, int to, const void *note, uint64_t bytes)
{
    return berth_network_fail(BERTH_ERROR_NETWORK, "%p has no rank %d for %zu bytes at %p", user,
                              to, (size_t)bytes, note);
}

static berth_status send(void *user, int to, const void *address, uint64_t bytes, void *ticket)
{
    (void)ticket;
    return post(user, to, address, bytes);
}

static berth_status receive(void *user, int from, void *address, uint64_t bytes, void *ticket)
{
    return send(user, from, address, bytes, ticket);
}

static berth_status poll(void *user, berth_network_event *event)
{
    return user && event ? BERTH_NOT_READY : BERTH_ERROR_INVALID;
}

static void leave(void *user, bool orderly)
{
    *(int *)user += orderly;
}

static void run_as_a_rank(void)
{
    int calls = 0;
    berth_context *context;
    FENCED(berth_network, network,
           {&calls, 0, 1, {0, 1}, {0, 1}, join, post, send, receive, poll, leave});
    FENCED(berth_context_desc, desc, {.machine = machine, .workers = 1});
    OK(berth_network_context_create(network, desc, &context));

    double pair[] = {3, 4}, total = 0;
    berth_data *x, *y;
    OK(berth_data_wrap(context, pair, BERTH_SHAPE(double, 2), &x));
    OK(berth_data_wrap(context, &total, BERTH_SHAPE(double, 1), &y));
    FENCED(berth_dep, deps, berth_read(x), berth_update(y));
    FENCED(berth_task_desc, task, {.kind = &sum, .deps = deps, .dep_count = 2, BERTH_ON_RANK(0)});
    OK(berth_task_submit(context, task));
    OK(berth_data_gather(y, BERTH_EVERY_RANK));
    OK(berth_context_destroy(context));
    CHECK(total == 7 && calls == 2);
}

static void run_on(const berth_machine_desc *desc)
{
    OK(berth_machine_create(desc, &machine));
    ask_about_the_machine();
    use_resources();
    move_bytes();
    divide_an_array();
    run_tasks();
    run_as_a_rank();
    OK(berth_sim_check(machine));
    OK(berth_machine_destroy(machine));
}

int main(void)
{
    CHECK(strtol(berth_version(), NULL, 10) == BERTH_VERSION_MAJOR);
    FENCED(berth_machine_desc, plain, {.driver = "none"});
    run_on(plain);

    const berth_link_speed slow[] = {{1, 0, 2e9}, {0, 1, 1e9}};
    FENCED(berth_machine_desc, node,
           {.driver = "sim", .sim_machine = "h100x8", .links = slow, .link_count = 2});
    simulated = true;
    run_on(node);
    return 0;
}
