/* Whatever passes the screen goes on to hwloc, which must then neither crash nor print. A file is
 * refused with a reason, or gives a machine that the simulator can be built on. */
#include "places/sim/machines.h"
#include "support/status.h"
#include "tests/fuzz/target.h"

#include <math.h>
#include <string.h>

/* hwloc 2.9 loses the object that it was reading when it refuses a file. */
const char *known_leaks(void) __asm__("__lsan_default_suppressions");

const char *known_leaks(void)
{
    return "leak:hwloc_alloc_setup_object";
}

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

/* hwloc is not instrumented, so libFuzzer cannot learn its words. This changes an object's type. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    static const char key[] = "<object type=\"";
    uint8_t *end = bytes + size;
    uint8_t *from = bytes + rand_r(&seed) % (size + 1);
    uint8_t *tag = memmem(from, end - from, key, strlen(key));
    uint8_t *old = tag ? tag + strlen(key) : NULL;
    uint8_t *rest = old ? memchr(old, '"', end - old) : NULL;
    const char *type = hwloc_obj_type_string(rand_r(&seed) % HWLOC_OBJ_TYPE_MAX);
    size_t length = strlen(type);
    if (!rest || size + length > room || rand_r(&seed) % 4)
        return LLVMFuzzerMutate(bytes, size, room);
    memmove(old + length, rest, end - rest);
    memmove(old, type, length);
    return size + length - (rest - old);
}

static bool has_node(const struct wiring *wiring, int number)
{
    for (int index = 0; index < wiring->node_count; index++)
        if (wiring->nodes[index].number == number)
            return true;
    return false;
}

static void check_wiring(const struct wiring *wiring)
{
    HOLDS(wiring->cores > 0 && !wiring->truncated);
    HOLDS(wiring->node_count > 0 && wiring->node_count <= MAX_NODES);
    HOLDS(wiring->card_count > 0 && wiring->card_count <= MAX_CARDS);
    for (const struct card *card = wiring->cards; card < wiring->cards + wiring->card_count;
         card++) {
        HOLDS(card->node == NO_NODE || has_node(wiring, card->node));
        HOLDS(isfinite(card->pcie) && card->pcie >= 0);
        HOLDS(isfinite(wiring_nvlink(wiring, card, wiring->cards)));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* While one topology lives, hwloc does not load its plugins anew for the next. */
    static hwloc_topology_t keeper;
    if (!keeper)
        HOLDS(hwloc_topology_init(&keeper) == 0);

    static struct wiring wiring;
    memset(&wiring, 0, sizeof wiring);
    char printed[256] = "";
    FILE *real_stderr = stderr;
    stderr = fmemopen(printed, sizeof printed - 1, "w");
    unsigned edition = message_edition();
    berth_status status = sim_file_read(file_with(bytes, size), &wiring);
    fclose(stderr);
    stderr = real_stderr;

    fputs(printed, stderr);
    HOLDS(!*printed);
    if (status == BERTH_OK)
        check_wiring(&wiring);
    else
        HOLDS(status == BERTH_ERROR_INVALID && message_edition() != edition);
    return 0;
}
