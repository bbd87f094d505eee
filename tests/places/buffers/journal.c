#include "tests/places/buffers/journal.h"

#include "places/machine.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    JOURNAL_BYTES = 4096,
    MAX_BLOCKS = 8
};

berth_stream stream_a, stream_b;

static char journal[JOURNAL_BYTES];
static bool muted, has_gpu, refuse_allocation, refuse_free;
static struct driver real;

static void append(char *text, const char *entry)
{
    size_t used = strlen(text);
    snprintf(text + used, JOURNAL_BYTES - used, "[%s]", entry);
}

void journal_write(const char *format, ...)
{
    char entry[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(entry, sizeof entry, format, arguments);
    va_end(arguments);
    if (!muted)
        append(journal, entry);
}

void journal_clear(void)
{
    journal[0] = '\0';
}

bool journal_has(const char *entry)
{
    char wanted[JOURNAL_BYTES] = "";
    append(wanted, entry);
    return strstr(journal, wanted);
}

static bool is_the_drivers(const char *entry)
{
    static const char *const verbs[] = {"copy", "wait", "advise", "prefetch", "pin"};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (strstr(entry, verbs[i]) == entry)
            return true;
    return false;
}

void expect_journal(struct assertion assertion, const char *const *entries)
{
    char expected[JOURNAL_BYTES] = "";
    for (; *entries; entries++)
        if (has_gpu || !is_the_drivers(*entries))
            append(expected, *entries);
    if (strcmp(journal, expected) != 0)
        fail_at(assertion, "has \"%s\", expected \"%s\"", journal, expected);
    journal_clear();
}

static const char *name_of(berth_stream stream)
{
    if (stream == stream_a)
        return "A";
    if (stream == stream_b)
        return "B";
    return !stream || stream == CU_STREAM_LEGACY ? "0" : "another";
}

static const char *name_of_location(CUmemLocation location)
{
    if (location.type == CU_MEM_LOCATION_TYPE_HOST)
        return "host";
    return location.id == 0 ? "0" : "another";
}

static CUresult hear_wait(CUstream stream)
{
    journal_write("wait %s", name_of(stream));
    return real.StreamSynchronize(stream);
}

static CUresult hear_copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    journal_write("copy %zu on %s", bytes, name_of(stream));
    return real.MemcpyAsync(to, from, bytes, stream);
}

static CUresult hear_advice(CUdeviceptr address, size_t bytes, CUmem_advise advice,
                            CUmemLocation location)
{
    journal_write("advise %zu as %d for %s", bytes, (int)advice, name_of_location(location));
    return real.MemAdvise(address, bytes, advice, location);
}

static CUresult hear_prefetch(CUdeviceptr address, size_t bytes, CUmemLocation location,
                              unsigned flags, CUstream stream)
{
    journal_write("prefetch %zu to %s on %s", bytes, name_of_location(location), name_of(stream));
    return real.MemPrefetchAsync(address, bytes, location, flags, stream);
}

static CUresult hear_pin(void **address, size_t bytes, unsigned flags)
{
    journal_write("pin with %u", flags);
    return real.MemHostAlloc(address, bytes, flags);
}

void journal_open(struct rig *rig)
{
    static char names[2];
    EXPECT_OK(rig_stop(rig));
    has_gpu = rig->driver;
    stream_a = has_gpu ? caller_stream(rig, 0) : (berth_stream)&names[0];
    stream_b = has_gpu ? caller_stream(rig, 0) : (berth_stream)&names[1];
    refuse_allocation = refuse_free = false;
    journal_clear();
    if (!has_gpu || rig->driver->StreamSynchronize == hear_wait)
        return;
    real = *rig->driver;
    rig->driver->StreamSynchronize = hear_wait;
    rig->driver->MemcpyAsync = hear_copy;
    rig->driver->MemAdvise = hear_advice;
    rig->driver->MemPrefetchAsync = hear_prefetch;
    rig->driver->MemHostAlloc = hear_pin;
}

struct recorder {
    berth_resource *upstream;
    struct block {
        void *address;
        uint64_t bytes, alignment;
        bool ordered;
    } blocks[MAX_BLOCKS];
};

void refuse_next_allocation(void)
{
    refuse_allocation = true;
}

void refuse_next_free(void)
{
    refuse_free = true;
}

static bool refuses(bool *flag)
{
    bool was_set = *flag;
    *flag = false;
    return was_set;
}

static struct block *block_at(struct recorder *recorder, const void *address)
{
    for (size_t i = 0; i < MAX_BLOCKS; i++)
        if (recorder->blocks[i].address == address)
            return &recorder->blocks[i];
    FAIL_TEST("the recorder has no block at %p", address);
}

static void record(const char *verb, struct block block, berth_stream stream)
{
    journal_write("%s %" PRIu64 "%s%s", verb, block.bytes, block.ordered ? " on " : "",
                  block.ordered ? name_of(stream) : "");
}

static berth_status take(struct recorder *recorder, struct block block, berth_stream stream,
                         void **address)
{
    if (refuses(&refuse_allocation))
        return BERTH_ERROR_OUT_OF_MEMORY;
    berth_status status =
        block.ordered && has_gpu
            ? berth_resource_allocate_async(recorder->upstream, block.bytes, block.alignment,
                                            stream, address)
            : berth_resource_allocate(recorder->upstream, block.bytes, block.alignment, address);
    if (status == BERTH_OK) {
        record("allocate", block, stream);
        block.address = *address;
        *block_at(recorder, NULL) = block;
    }
    return status;
}

static berth_status give(struct recorder *recorder, struct block block, berth_stream stream)
{
    struct block *known = block_at(recorder, block.address);
    EXPECT_EQ(block.bytes, known->bytes);
    EXPECT_EQ(block.alignment, known->alignment);
    EXPECT_EQ(block.ordered, known->ordered);
    if (refuses(&refuse_free))
        return BERTH_ERROR_DRIVER;
    record("free", block, stream);
    known->address = NULL;
    if (block.ordered && has_gpu)
        return berth_resource_deallocate_async(recorder->upstream, block.address, block.bytes,
                                               block.alignment, stream);
    return berth_resource_deallocate(recorder->upstream, block.address, block.bytes,
                                     block.alignment);
}

static berth_status take_now(void *state, uint64_t bytes, uint64_t alignment, void **address)
{
    return take(state, (struct block){NULL, bytes, alignment, false}, NULL, address);
}

static berth_status give_now(void *state, void *address, uint64_t bytes, uint64_t alignment)
{
    return give(state, (struct block){address, bytes, alignment, false}, NULL);
}

static berth_status take_async(void *state, uint64_t bytes, uint64_t alignment, berth_stream stream,
                               void **address)
{
    return take(state, (struct block){NULL, bytes, alignment, true}, stream, address);
}

static berth_status give_async(void *state, void *address, uint64_t bytes, uint64_t alignment,
                               berth_stream stream)
{
    return give(state, (struct block){address, bytes, alignment, true}, stream);
}

static void retire(void *state)
{
    struct recorder *recorder = state;
    for (size_t i = 0; i < MAX_BLOCKS; i++)
        EXPECT(!recorder->blocks[i].address);
    journal_write("retire");
    free(recorder);
}

berth_resource *new_recorder(struct rig *rig, enum tier tier)
{
    struct recorder *recorder = calloc(1, sizeof *recorder);
    EXPECT(recorder);
    recorder->upstream = resource_for(rig, MEMORY_DEVICE);
    berth_resource_desc desc = {
        .machine = rig->machine,
        .name = "recorded memory",
        .place = has_gpu ? berth_place_device(0) : berth_place_host(),
        .user = recorder,
        .allocate = tier & TIER_SYNCHRONOUS ? take_now : NULL,
        .deallocate = tier & TIER_SYNCHRONOUS ? give_now : NULL,
        .allocate_async = tier & TIER_ORDERED ? take_async : NULL,
        .deallocate_async = tier & TIER_ORDERED ? give_async : NULL,
        .destroy = retire,
    };
    berth_resource *resource;
    EXPECT_OK(berth_resource_create(&desc, &resource));
    return resource;
}

berth_resource *resource_for(struct rig *rig, enum memory_kind kind)
{
    const berth_place places[MEMORY_KINDS] = {[MEMORY_PINNED] = berth_place_host(),
                                              [MEMORY_MANAGED] = berth_place_managed(),
                                              [MEMORY_DEVICE] = berth_place_device(0)};
    berth_resource *resource;
    if (kind == MEMORY_PAGEABLE || (kind == MEMORY_DEVICE && !rig->driver))
        EXPECT_OK(berth_resource_pageable(rig->machine, &resource));
    else
        EXPECT_OK(berth_place_resource(rig->machine, places[kind], &resource));
    return resource;
}

berth_resource *new_node_resource(struct rig *rig)
{
    berth_pinned_desc desc = {.machine = rig->machine, .bind_to_node = BERTH_ON};
    hwloc_topology_t hwloc = rig->machine->topology.hwloc;
    if (hwloc)
        desc.node = (uint64_t)hwloc_bitmap_first(hwloc_topology_get_allowed_nodeset(hwloc));
    berth_resource *resource;
    EXPECT_OK(berth_resource_create_pinned(&desc, &resource));
    void *address = NULL;
    berth_status status = berth_resource_allocate(resource, 1, 0, &address);
    if (status == BERTH_ERROR_UNSUPPORTED && strstr(berth_last_error(), "binding")) {
        berth_resource_release(resource);
        return NULL;
    }
    EXPECT_OK(status);
    EXPECT_OK(berth_resource_deallocate(resource, address, 1, 0));
    return resource;
}

static void copy_unheard(struct rig *rig, berth_view to, berth_const_view from)
{
    muted = true;
    EXPECT_OK(berth_copy(rig->machine, to, from));
    muted = false;
}

void write_ramp(struct rig *rig, berth_view view, uint32_t first)
{
    uint32_t words[WORDS];
    EXPECT_AT_MOST(view.bytes, sizeof words);
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first + i;
    copy_unheard(rig, view, berth_const_view_of(words, view.bytes));
}

void expect_ramp(struct rig *rig, const void *address, uint64_t words, uint32_t first)
{
    uint32_t seen[WORDS] = {0};
    copy_unheard(rig, BERTH_VIEW(seen), berth_const_view_of(address, words * sizeof *seen));
    for (uint32_t i = 0; i < words; i++)
        EXPECT_EQ(seen[i], first + i);
}
