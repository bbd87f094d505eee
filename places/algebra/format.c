/* Places in words. */
#include "places/algebra/kinds.h"
#include "support/bits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* `length` goes on counting after the room has run out. */
struct writer {
    char *text;
    size_t size, length;
};

__attribute__((format(printf, 2, 3))) static void put(struct writer *out, const char *format, ...)
{
    bool has_room = out->text && out->length < out->size;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(has_room ? out->text + out->length : NULL,
                           has_room ? out->size - out->length : 0, format, arguments);
    va_end(arguments);
    out->length += length > 0 ? (size_t)length : 0;
}

static void put_single(struct writer *out, berth_exec exec)
{
    const struct site *site = exec_site(exec);
    if (exec.kind == BERTH_EXEC_AUTO)
        put(out, "the auto place");
    else if (exec.kind == BERTH_EXEC_HOST && !exec.detail)
        put(out, "the host");
    else if (exec.kind == BERTH_EXEC_HOST)
        put(out, "host node %" PRId64, detail_node(exec.detail));
    else if (exec.kind == BERTH_EXEC_DEVICE)
        put(out, "device %d", exec.device);
    else if (exec.kind == BERTH_EXEC_DOMAIN)
        put(out, "domain %" PRIuPTR " of device %d", (uintptr_t)exec.detail, exec.device);
    else if (exec.kind == BERTH_EXEC_STREAM)
        put(out, "stream 0x%" PRIxPTR, (uintptr_t)exec.detail);
    else if (exec.kind == BERTH_EXEC_GREEN && site)
        put(out, "green context %u (%u SMs) of device %d", site->index, site->sms, exec.device);
    else if (site)
        put(out, "CUDA context %p on device %d", (void *)site->foreign, exec.device);
    else
        put(out, "an invalid execution place");
}

static void put_grid(struct writer *out, const struct grid *grid)
{
    put(out, "a grid (");
    for (uint32_t axis = 0; axis < grid->shape.rank; axis++)
        put(out, "%s%u", axis ? "," : "", grid->shape.extent[axis]);
    put(out, ") of [");
    for (uint32_t i = 0; i < grid->count; i++) {
        put(out, "%s", i ? ", " : "");
        put_single(out, grid->seats[i].exec);
    }
    put(out, "]");
}

static void put_partition(struct writer *out, const berth_partition *partition)
{
    static const char *const rules[] = {
        [BERTH_BLOCKED] = "blocked", [BERTH_CYCLIC] = "cyclic", [BERTH_TILED] = "tiled"};
    if (partition->owner)
        put(out, ", dealt by a function,");
    const char *close = "";
    for (unsigned axis = 0; axis < BERTH_MAX_RANK; axis++) {
        berth_axis_rule rule = partition->axis[axis];
        if (rule.rule == BERTH_WHOLE)
            continue;
        put(out, ", axis %u %s", axis, rules[rule.rule]);
        if (rule.rule == BERTH_TILED)
            put(out, " by %" PRIu64, rule.tile);
        put(out, " along %u", rule.grid_axis);
        close = ",";
    }
    put(out, "%s", close);
}

static void put_composite(struct writer *out, const struct composite *composite)
{
    put(out, "a composite place");
    put_partition(out, &composite->partition);
    put(out, " on ");
    put_grid(out, composite->grid);
}

static void put_replicated(struct writer *out, const struct replicated *replicated)
{
    put(out, "a replicated place along {");
    EACH_BIT(axis, replicated->axes)
        put(out, "%s%" PRIu64, axis == lowest_bit(replicated->axes) ? "" : ",", axis);
    put(out, "} of ");
    put_grid(out, replicated->grid);
}

static void put_plain(struct writer *out, berth_place place)
{
    static const char *const words[BERTH_PLACE_INVALID + 1] = {
        [BERTH_PLACE_AFFINE] = "the affine place",
        [BERTH_PLACE_AUTO] = "the auto place",
        [BERTH_PLACE_MANAGED] = "managed memory",
        [BERTH_PLACE_DEFERRED] = "the deferred replicated place",
        [BERTH_PLACE_INVALID] = "the invalid place",
    };
    berth_exec exec;
    if (words[place_kind(place)])
        put(out, "%s", words[place_kind(place)]);
    else if (berth_place_affine_exec(place, &exec) == BERTH_OK)
        put_single(out, exec);
}

size_t berth_place_format(berth_place place, char *text, size_t size)
{
    struct writer out = {.size = size};
    out.text = text;
    berth_place_kind kind = place_kind(place);
    if (kind == BERTH_PLACE_USER)
        put(&out, "the user-defined place \"%s\" in ",
            ((const berth_resource *)place.detail)->operations->name);
    if (kind == BERTH_PLACE_COMPOSITE)
        put_composite(&out, place.detail);
    else if (kind == BERTH_PLACE_REPLICATED)
        put_replicated(&out, place.detail);
    else
        put_plain(&out, place_declared(place));
    return out.length;
}

size_t berth_exec_format(berth_exec exec, char *text, size_t size)
{
    struct writer out = {.size = size};
    out.text = text;
    if (exec_grid(exec))
        put_grid(&out, exec_grid(exec));
    else
        put_single(&out, exec);
    return out.length;
}

static struct name elide(struct name *name, size_t length)
{
    if (length >= sizeof name->text)
        memcpy(name->text + sizeof name->text - sizeof "...", "...", sizeof "...");
    return *name;
}

struct name place_name(berth_place place)
{
    struct name name;
    return elide(&name, berth_place_format(place, name.text, sizeof name.text));
}

struct name exec_name(berth_exec exec)
{
    struct name name;
    return elide(&name, berth_exec_format(exec, name.text, sizeof name.text));
}
