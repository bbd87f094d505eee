#include "tests/places/copies/ends.h"

#include <string.h>

static int last_device(const struct rig *rig)
{
    return rig->devices ? rig->devices - 1 : 0;
}

void end_open(struct rig *rig, int kind, struct end *end)
{
    end->memory = kind < MEMORY_KINDS
                      ? caller_allocate(rig, (enum memory_kind)kind, 0, END_WORDS)
                      : caller_allocate(rig, MEMORY_DEVICE, last_device(rig), END_WORDS);
    end->bytes = (unsigned char *)end->memory.words;
    end_scramble(rig, end);
}

void end_scramble(struct rig *rig, struct end *end)
{
    static uint32_t round;
    uint32_t words[END_WORDS];
    round++;
    for (uint32_t i = 0; i < END_WORDS; i++)
        words[i] = blend(round, i, 0);
    memcpy(end->model, words, END_BYTES);
    caller_store(rig, end->memory, words);
}

void end_verify(struct rig *rig, const struct end *end)
{
    uint32_t words[END_WORDS];
    caller_load(rig, end->memory, words);
    const unsigned char *found = (const unsigned char *)words;
    for (int i = 0; i < END_BYTES; i++)
        if (found[i] != end->model[i])
            FAIL_TEST("byte %d is %d, not %d", i, found[i], end->model[i]);
}

void end_expect_words(struct end *end, uint32_t value)
{
    for (size_t i = 0; i < END_WORDS; i++)
        memcpy(end->model + i * sizeof value, &value, sizeof value);
}

struct manner manner_open(struct rig *rig, int index)
{
    bool has_stream = index > 0 && rig->driver;
    return (struct manner){
        rig, index > 0, has_stream ? caller_stream(rig, index == 1 ? 0 : last_device(rig)) : NULL};
}

CUcontext current_context(struct rig *rig)
{
    CUcontext context = NULL;
    if (rig->driver)
        EXPECT_CU(rig, CtxGetCurrent, &context);
    return context;
}

static berth_status finish(struct manner manner, CUcontext before, berth_status status)
{
    EXPECT(current_context(manner.rig) == before);
    if (manner.stream)
        caller_synchronize(manner.rig, manner.stream);
    return status;
}

berth_status copy_in(struct manner manner, berth_view to, berth_const_view from)
{
    berth_machine *machine = manner.rig->machine;
    CUcontext before = current_context(manner.rig);
    return finish(manner, before,
                  manner.ordered ? berth_copy_async(machine, to, from, manner.stream)
                                 : berth_copy(machine, to, from));
}

berth_status fill_in(struct manner manner, berth_view to, berth_const_view pattern)
{
    berth_machine *machine = manner.rig->machine;
    CUcontext before = current_context(manner.rig);
    return finish(manner, before,
                  manner.ordered ? berth_fill_async(machine, to, pattern, manner.stream)
                                 : berth_fill(machine, to, pattern));
}

berth_status copy_box_in(struct manner manner, berth_copy_desc desc)
{
    berth_machine *machine = manner.rig->machine;
    CUcontext before = current_context(manner.rig);
    return finish(manner, before,
                  manner.ordered ? berth_copy_box_async(machine, &desc, manner.stream)
                                 : berth_copy_box(machine, &desc));
}

void launch_slow_writer(struct rig *rig, berth_stream stream, struct memory memory, uint32_t value)
{
    struct work work = {
        .job = {.operand = value, .modes = {BERTH_WRITE}, .seconds = 0.05},
        .views = {{memory.words, {(uint32_t)memory.count, 1, 1}, {1, 0, 0}}},
    };
    caller_launch(rig, stream, &work);
}
