#include "benchmarks/loops/series.h"

#include "examples/common/command.h"

void series_add(series *taken, double sample, bool right)
{
    taken->samples[taken->runs++] = sample;
    taken->wrong |= !right;
}

static figure figure_of(series *taken)
{
    figure result = {.verified = taken->runs > 0 && !taken->wrong};
    if (taken->runs > 0)
        figure_summarise(taken->samples, taken->runs, &result);
    return result;
}

bool report_series(report *out, const char *key, series *taken, const char *unit)
{
    figure result = figure_of(taken);
    if (result.runs > 0)
        report_figure(out, key, &result, unit);
    return !taken->wrong;
}

void report_series_ratio(report *out, const char *top_name, series *top, const char *bottom_name,
                         series *bottom, target goal)
{
    figure above = figure_of(top), below = figure_of(bottom);
    report_ratio(out, top_name, &above, bottom_name, &below, goal);
}

void require(const char *error)
{
    if (error)
        command_fail("%s", error);
}
