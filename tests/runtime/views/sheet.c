#include "tests/runtime/views/sheet.h"

#include "tests/fixtures/kernels.h"

#include <stdlib.h>

enum {
    GAP = 3
};

struct sheet sheet_new(struct rig *rig, enum memory_kind kind, uint32_t rows, uint32_t columns)
{
    struct sheet sheet = {rig, rows, columns, .leading = rows + GAP};
    uint64_t words = (uint64_t)sheet.leading * columns;
    berth_data_desc desc = {.name = "sheet",
                            .shape = berth_shape_matrix(4, rows, columns, sheet.leading)};
    sheet.expected = caller_allocate(rig, MEMORY_PAGEABLE, 0, words);
    for (uint32_t index = 0; index < words; index++)
        sheet.expected.words[index] = blend(index, rows, 0);
    if (kind != SHAPE_ONLY) {
        sheet.home = caller_allocate(rig, kind, 0, words);
        caller_store(rig, sheet.home, sheet.expected.words);
        desc.memory = sheet.home.words;
    }
    EXPECT_OK(berth_data_define(rig->context, &desc, &sheet.data));
    return sheet;
}

berth_tiling *sheet_split(const struct sheet *sheet, berth_tiling_desc desc)
{
    berth_tiling *tiling;
    EXPECT_OK(berth_data_split(sheet->data, &desc, &tiling));
    return tiling;
}

struct part whole(struct sheet *sheet, berth_mode mode)
{
    return (struct part){
        sheet, {.data = sheet->data, .mode = mode}, .box = {2, {0}, {sheet->rows, sheet->columns}}};
}

struct part tile_of(struct sheet *sheet, const berth_tiling *tiling, uint64_t index,
                    berth_mode mode)
{
    struct part part = {sheet, .dep = {.data = berth_tiling_tile(tiling, index), .mode = mode}};
    EXPECT_OK(berth_tiling_box(tiling, index, &part.box));
    return part;
}

struct part within(struct part part, const berth_box *box)
{
    part.dep.box = box;
    for (int axis = 0; axis < 2; axis++) {
        part.box.origin[axis] += box->origin[axis];
        part.box.extent[axis] = box->extent[axis];
    }
    return part;
}

static uint32_t least(uint64_t a, uint64_t b)
{
    return (uint32_t)(a < b ? a : b);
}

struct part with_halo(struct part part, uint32_t rows, uint32_t columns)
{
    const uint32_t halo[] = {rows, columns};
    const uint32_t extent[] = {part.sheet->rows, part.sheet->columns};
    part.dep = berth_with_halo(part.dep);
    for (int axis = 0; axis < 2; axis++) {
        part.before[axis] = least(halo[axis], part.box.origin[axis]);
        part.after[axis] =
            least(halo[axis], extent[axis] - part.box.origin[axis] - part.box.extent[axis]);
    }
    return part;
}

struct mix_args {
    struct job job;
    uint32_t before[WORK_VIEWS][2], after[WORK_VIEWS][2];
};

/* A halo is only read. So the view that includes it is a further one, if the tile is written. */
static void widen(struct work *work, const struct mix_args *args)
{
    for (uint32_t dep = 0; dep < WORK_VIEWS; dep++) {
        const uint32_t *before = args->before[dep];
        const uint32_t *after = args->after[dep];
        if (!(before[0] | before[1] | after[0] | after[1]))
            continue;
        struct view *view = &work->views[dep];
        if (work->job.modes[dep] == BERTH_UPDATE && dep + 1 < WORK_VIEWS) {
            work->views[dep + 1] = *view++;
            work->job.modes[dep + 1] = BERTH_READ;
        }
        for (int axis = 0; axis < 2; axis++) {
            view->base -= (size_t)before[axis] * view->stride[axis];
            view->extent[axis] += before[axis] + after[axis];
        }
    }
}

static berth_status mix_on_cuda(berth_task *task)
{
    struct work work = work_of_task(task);
    widen(&work, berth_task_args(task));
    int error = gpu_kernels->launch(berth_task_stream(task), &work);
    return error ? berth_task_fail(task, "the launch gave CUDA error %d", error) : BERTH_OK;
}

static berth_status mix_on_cpu(berth_task *task)
{
    struct work work = work_of_task(task);
    widen(&work, berth_task_args(task));
    work_do(&work, (struct lane){0, 1});
    return BERTH_OK;
}

static struct view expected_view(const struct part *part)
{
    const struct sheet *sheet = part->sheet;
    return (struct view){
        .base = sheet->expected.words + part->box.origin[0] + part->box.origin[1] * sheet->leading,
        .extent = {(uint32_t)part->box.extent[0], (uint32_t)part->box.extent[1], 1},
        .stride = {1, sheet->leading}};
}

berth_status sheet_mix(berth_exec on, const struct part *parts, size_t count)
{
    static const berth_kind kind = {.name = "mix", .cuda = mix_on_cuda, .cpu = mix_on_cpu};
    struct sheet *sheet = parts->sheet;
    struct mix_args args = {.job = {.operation = OPERATION_MIX, .operand = sheet->tasks++}};
    struct work model = {0};
    berth_dep deps[WORK_VIEWS];
    for (size_t dep = 0; dep < count; dep++) {
        deps[dep] = parts[dep].dep;
        args.job.modes[dep] = (uint8_t)deps[dep].mode;
        model.views[dep] = expected_view(&parts[dep]);
        for (int axis = 0; axis < 2; axis++) {
            args.before[dep][axis] = parts[dep].before[axis];
            args.after[dep][axis] = parts[dep].after[axis];
        }
    }
    berth_status status = BERTH_SUBMIT(sheet->rig->context, .kind = &kind, .on = on,
                                       BERTH_ARGS(args), .deps = deps, .dep_count = count);
    if (status != BERTH_OK)
        return status;
    model.job = args.job;
    widen(&model, &args);
    work_do(&model, (struct lane){0, 1});
    return BERTH_OK;
}

berth_status sheet_copy(struct part to, struct part from)
{
    berth_status status =
        berth_data_copy_box(to.dep.data, to.dep.box, from.dep.data, from.dep.box, NULL);
    struct view target = expected_view(&to);
    struct view source = expected_view(&from);
    for (uint32_t index = 0; status == BERTH_OK && index < view_size(&target); index++)
        *view_at(&target, index) = *view_at(&source, index);
    return status;
}

berth_exec nth_exec(const struct rig *rig, uint64_t nth)
{
    return rig->devices ? berth_exec_device((int)(nth % (uint64_t)rig->devices))
                        : berth_exec_host();
}

static void expect_words(struct assertion assertion, struct view actual, struct view expected)
{
    for (uint32_t index = 0; index < view_size(&expected); index++)
        if (*view_at(&actual, index) != *view_at(&expected, index))
            fail_at(assertion, "is wrong at (%u, %u)", index % expected.extent[0],
                    index / expected.extent[0]);
}

void expect_part(struct assertion assertion, struct part part)
{
    berth_lease *lease = acquire(part.dep.data, BERTH_READ);
    struct view expected = expected_view(&part);
    expect_words(assertion, work_of_lease(lease, (struct job){0}, expected.extent).views[0],
                 expected);
    EXPECT_OK(berth_lease_release(lease));
}

void expect_home(struct assertion assertion, const struct sheet *sheet)
{
    struct view expected = {.base = sheet->expected.words,
                            .extent = {sheet->leading, sheet->columns, 1},
                            .stride = {1, sheet->leading}};
    struct view actual = expected;
    EXPECT(actual.base = malloc(sheet->home.count * sizeof(uint32_t)));
    caller_load(sheet->rig, sheet->home, actual.base);
    expect_words(assertion, actual, expected);
    free(actual.base);
}

uint64_t bytes_moved(struct rig *rig)
{
    berth_counters counters = rig_counters(rig);
    return counters.bytes_up + counters.bytes_down + counters.bytes_peer + counters.bytes_host +
           counters.bytes_local;
}
