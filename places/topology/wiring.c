#include "places/topology/wiring.h"

#include "support/heap.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    VENDOR_NVIDIA = 0x10de,
    CLASS_DISPLAY = 0x03
};

/* hwloc gives a link's speed of the moment, and an idle GPU drops its link to this or less. */
static const double IDLE_PCIE = 4.1e9;

static int count_cores(hwloc_topology_t hwloc, hwloc_const_cpuset_t usable,
                       hwloc_const_cpuset_t within)
{
    int depth = hwloc_get_type_or_below_depth(hwloc, HWLOC_OBJ_CORE);
    int count = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_covering_cpuset_by_depth(hwloc, usable, depth, core));)
        count += hwloc_bitmap_intersects(core->cpuset, within);
    return count;
}

static void read_nodes(hwloc_topology_t hwloc, hwloc_const_cpuset_t usable, struct wiring *wiring)
{
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_NUMANODE, node));) {
        if (wiring->node_count == MAX_NODES || node->os_index > INT_MAX) {
            wiring->truncated = true;
            return;
        }
        wiring->nodes[wiring->node_count++] = (berth_node_info){
            .number = (int)node->os_index,
            .cores = count_cores(hwloc, usable, node->cpuset),
            .memory_bytes = node->attr->numanode.local_memory,
        };
    }
}

/* The N of a name such as "cuda3" that the PCI device is listed under, or else LONG_MAX. */
static long number_under(hwloc_obj_t pci, const char *prefix)
{
    for (hwloc_obj_t alias = pci->io_first_child; alias; alias = alias->next_sibling)
        if (alias->name && strncmp(alias->name, prefix, strlen(prefix)) == 0)
            return strtol(alias->name + strlen(prefix), NULL, 10);
    return LONG_MAX;
}

/* An hwloc that was built without CUDA lists a GPU under no name at all. */
static bool is_gpu(hwloc_obj_t pci)
{
    return number_under(pci, "cuda") != LONG_MAX || number_under(pci, "nvml") != LONG_MAX ||
           (pci->attr->pcidev.vendor_id == VENDOR_NVIDIA &&
            pci->attr->pcidev.class_id >> 8 == CLASS_DISPLAY);
}

static bool comes_before(hwloc_obj_t a, hwloc_obj_t b)
{
    const char *prefix = number_under(a, "cuda") != number_under(b, "cuda") ? "cuda" : "nvml";
    return number_under(a, prefix) < number_under(b, prefix);
}

static void list_gpus(hwloc_topology_t hwloc, hwloc_obj_t gpus[MAX_CARDS], struct wiring *wiring)
{
    for (hwloc_obj_t pci = NULL; (pci = hwloc_get_next_pcidev(hwloc, pci));) {
        if (!is_gpu(pci))
            continue;
        if (wiring->card_count == MAX_CARDS) {
            wiring->truncated = true;
            return;
        }
        int slot = wiring->card_count++;
        for (; slot > 0 && comes_before(pci, gpus[slot - 1]); slot--)
            gpus[slot] = gpus[slot - 1];
        gpus[slot] = pci;
    }
}

/* What any of the GPU's names says under the key; empty if none does. */
static const char *stated(hwloc_obj_t pci, const char *key)
{
    for (hwloc_obj_t alias = pci->io_first_child; alias; alias = alias->next_sibling) {
        const char *value = hwloc_obj_get_info_by_name(alias, key);
        if (value)
            return value;
    }
    return "";
}

static uint64_t bytes_of(const char *count, uint64_t unit)
{
    uint64_t bytes;
    return __builtin_mul_overflow(strtoull(count, NULL, 10), unit, &bytes) ? 0 : bytes;
}

/* NVML states no size, but most models have one in their name, as in "V100-SXM3-32GB". */
static uint64_t memory_of(hwloc_obj_t pci)
{
    uint64_t bytes = bytes_of(stated(pci, "CUDAGlobalMemorySize"), 1 << 10);
    if (!bytes)
        bytes = bytes_of(stated(pci, "OpenCLGlobalMemorySize"), 1 << 10);
    const char *model = stated(pci, "GPUModel");
    const char *size = strstr(model, "GB");
    if (bytes || !size)
        return bytes;
    while (size > model && size[-1] >= '0' && size[-1] <= '9')
        size--;
    return bytes_of(size, 1 << 30);
}

/* A device that hangs from the machine as a whole is no nearer to one node than to another. */
static int node_of(hwloc_topology_t hwloc, hwloc_obj_t pci)
{
    hwloc_obj_t near = hwloc_get_non_io_ancestor_obj(hwloc, pci);
    bool known = near->parent || hwloc_bitmap_weight(near->nodeset) == 1;
    return known ? hwloc_bitmap_first(near->nodeset) : NO_NODE;
}

static uint64_t host_bridge_of(hwloc_obj_t pci)
{
    while (pci->parent->type == HWLOC_OBJ_BRIDGE)
        pci = pci->parent;
    return pci->gp_index;
}

static void read_card(hwloc_topology_t hwloc, hwloc_obj_t pci, struct card *card)
{
    const struct hwloc_pcidev_attr_s *slot = &pci->attr->pcidev;
    (void)snprintf(card->bus_id, sizeof card->bus_id, "%04X:%02X:%02X.%X", slot->domain, slot->bus,
                   slot->dev, slot->func);
    (void)snprintf(card->name, sizeof card->name, "%s", stated(pci, "GPUModel"));
    card->memory_bytes = memory_of(pci);
    card->node = node_of(hwloc, pci);
    card->host_bridge = host_bridge_of(pci);
    double speed = 1e9 * slot->linkspeed;
    card->pcie = isfinite(speed) && speed > IDLE_PCIE ? speed : 0;
}

/* The index of the GPU that an object is, or is a name of; -1 for anything else. */
static int card_of(hwloc_obj_t object, const hwloc_obj_t *gpus, int count)
{
    for (int index = 0; object && index < count; index++)
        if (object == gpus[index] || object->parent == gpus[index])
            return index;
    return -1;
}

/* The far end of an NVLink is a GPU, a processor, or a PCI device that is a switch's port. */
static void read_nvlinks(const struct hwloc_distances_s *megabytes, const hwloc_obj_t *gpus,
                         struct wiring *wiring)
{
    for (size_t row = 0; row < megabytes->nbobjs; row++) {
        int from = card_of(megabytes->objs[row], gpus, wiring->card_count);
        if (from < 0)
            continue;
        struct card *card = &wiring->cards[from];
        card->nvlink_known = true;
        for (size_t column = 0; column < megabytes->nbobjs; column++) {
            hwloc_obj_t end = megabytes->objs[column];
            int to = card_of(end, gpus, wiring->card_count);
            double speed = 1e6 * (double)megabytes->values[row * megabytes->nbobjs + column];
            if (!end || to == from)
                continue;
            if (to >= 0)
                card->nvlink_to_card[to] += speed;
            else if (hwloc_obj_type_is_io(end->type))
                card->nvlink_to_switches += speed;
            else
                card->nvlink_to_host += speed;
        }
    }
}

berth_status wiring_read(hwloc_topology_t hwloc, hwloc_const_cpuset_t usable, struct wiring *wiring)
{
    wiring->cores = count_cores(hwloc, usable, usable);
    read_nodes(hwloc, usable, wiring);

    hwloc_obj_t gpus[MAX_CARDS] = {0};
    list_gpus(hwloc, gpus, wiring);
    for (int index = 0; index < wiring->card_count; index++)
        read_card(hwloc, gpus[index], &wiring->cards[index]);

    struct hwloc_distances_s *megabytes = NULL;
    unsigned found = 1;
    if (hwloc_distances_get_by_name(hwloc, "NVLinkBandwidth", &found, &megabytes, 0) != 0)
        return NO_HEAP("the speeds of NVLink");
    if (found) {
        read_nvlinks(megabytes, gpus, wiring);
        hwloc_distances_release(hwloc, megabytes);
    }
    return BERTH_OK;
}

/* CUDA pads the domain to four digits or to eight. */
static const char *unpadded(const char *bus_id)
{
    return bus_id + strspn(bus_id, "0");
}

const struct card *wiring_card_at(const struct wiring *wiring, const char *bus_id)
{
    for (const struct card *card = wiring->cards; card < wiring->cards + wiring->card_count; card++)
        if (strcasecmp(unpadded(card->bus_id), unpadded(bus_id)) == 0)
            return card;
    return NULL;
}

/* hwloc lists no links among switches, so all of them are taken to be joined. */
double wiring_nvlink(const struct wiring *wiring, const struct card *from, const struct card *to)
{
    double direct = from->nvlink_to_card[to - wiring->cards];
    return direct > 0 ? direct : fmin(from->nvlink_to_switches, to->nvlink_to_switches);
}
