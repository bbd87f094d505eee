#include "places/sim/kernels.h"

#include "places/sim/call.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Of any kernel that was not measured, so that these share a device equally. */
#define PLAIN_SLICE 100e-6
/* Running blocks are not interrupted, so even an urgent kernel waits for this much of another's
 * slice at each turn. Fitted to pairs of library calls on an H100. */
#define UNINTERRUPTED (2.0 / 3)

static struct calibration *find(const struct list *calibrations, const char *name)
{
    LIST_EACH(each, calibrations, struct calibration, link)
        if (name && strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

void sim_calibrate(struct driver *driver, struct calibration *calibration)
{
    LOCK(driver);
    struct calibration *replaced = find(&sim->calibrations, calibration->name);
    if (replaced)
        list_remove(&sim->calibrations, &replaced->link);
    free(replaced);
    list_append(&sim->calibrations, &calibration->link);
}

void sim_calibrations_close(struct list *calibrations)
{
    for (struct link *link = calibrations->first, *next; link; link = next) {
        next = link->next;
        free(CONTAINER(link, struct calibration, link));
    }
}

/* On a logarithmic scale, since times go as powers of the size. */
static double between(double low, double high, double part)
{
    return low > 0 && high > 0 ? low * pow(high / low, part) : low + (high - low) * part;
}

static struct demand interpolate(const struct demand *low, const struct demand *high, double hint)
{
    double part =
        low->hint > 0 ? log(hint / low->hint) / log(high->hint / low->hint) : hint / high->hint;
    return (struct demand){
        .hint = hint,
        .host = between(low->host, high->host, part),
        .alone = between(low->alone, high->alone, part),
        .crowded = between(low->crowded, high->crowded, part),
        .turns = between(low->turns, high->turns, part),
    };
}

/* Beyond the samples, work goes as the hint, and what else the kernel takes stays the same. */
static struct demand extrapolate(struct demand nearest, double hint)
{
    double gained = nearest.hint > 0 ? nearest.crowded * (hint / nearest.hint - 1) : hint;
    gained = fmax(gained, SIM_SHORTEST_KERNEL - nearest.crowded);
    nearest.hint = hint;
    nearest.alone += gained;
    nearest.crowded += gained;
    return nearest;
}

struct demand sim_demand_of(const struct list *calibrations, const struct twin *twin)
{
    double hint = fmin(fmax(twin->seconds, 0), SIM_LONGEST_KERNEL);
    const struct calibration *known = find(calibrations, twin->name);
    if (!known || known->count == 0)
        return (struct demand){hint, COST_LAUNCH, hint, hint, 0};
    const struct demand *above = known->samples, *end = above + known->count;
    while (above < end && above->hint < hint)
        above++;
    if (above == known->samples)
        return extrapolate(*above, hint);
    return above == end ? extrapolate(end[-1], hint) : interpolate(above - 1, above, hint);
}

double sim_slice_of(const struct demand *demand)
{
    return demand->turns > 0 ? demand->crowded / demand->turns : PLAIN_SLICE;
}

double sim_width_of(const struct demand *demand, double hindrance)
{
    return demand->crowded / (demand->alone + demand->turns * UNINTERRUPTED * hindrance);
}
