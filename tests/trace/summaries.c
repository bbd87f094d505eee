/* What a summary says. */
#include "tests/trace/audit.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Destroys the context, and returns what that printed. */
static const char *summary_of(struct rig *rig)
{
    int saved = dup(STDERR_FILENO);
    int file = open(scratch_path(SPARE_FILE), O_WRONLY | O_TRUNC);
    EXPECT(saved >= 0 && file >= 0 && dup2(file, STDERR_FILENO) >= 0);
    berth_status status = rig_stop(rig);
    EXPECT(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0 && close(file) == 0);
    EXPECT_OK(status);
    test_note("%s", scratch_text(SPARE_FILE));
    return scratch_text(SPARE_FILE);
}

/* The line that begins so, without that beginning and with single spaces. */
static const char *row(const char *summary, const char *beginning)
{
    static char text[128];
    (void)snprintf(text, sizeof text, "\n%s  ", beginning);
    const char *from = strstr(summary, text);
    EXPECT(from);
    from += strlen(text);
    char *to = text;
    for (from += strspn(from, " "); *from != '\n'; from++)
        if (*from != ' ' || from[-1] != ' ')
            *to++ = *from;
    *to = '\0';
    return text;
}

TEST(a_device_is_busy_while_any_of_its_streams_is, ON_H100X1)
{
    RIG_START(rig, .summary = BERTH_ON);
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    /* The short one runs while the long one does, and then the device waits for the host. */
    ADD(rig, 0, .kind = kind_named("pair"), BERTH_DEPS(berth_write(x)), .cost.seconds = 2);
    ADD(rig, 0, .kind = kind_named("pair"), BERTH_DEPS(berth_write(y)), .cost.seconds = 1);
    ADD(rig, 0, .kind = kind_named("slow"), BERTH_DEPS(berth_read(x), berth_update(y)),
        .cost.seconds = 9, .on = berth_exec_host());
    const char *summary = summary_of(rig);
    char *rest;
    double seconds = strtod(summary + strlen("berth: 3 tasks in "), &rest);
    EXPECT(rest == strstr(summary, " s (simulated); 0 in graphs, 0 failed, 0 skipped\n"));
    double percent = strtod(row(summary, "device 0"), &rest);
    EXPECT(seconds > 11 && fabs(percent - 100 * (seconds - 9) / seconds) < 0.1);
    EXPECT_TEXT(rest, "% 2 8.0 KiB 0");
    EXPECT_TEXT(row(summary, "fetch"), "2 8.0 KiB");
    EXPECT(strstr(row(summary, "device 0 to pinned"), "0.0% 2 8.0 KiB ") != NULL);
    const char *slow = strstr(summary, "9.000 s          1  slow (on the host)\n");
    EXPECT(slow && strstr(slow, "2  pair\n"));
}

TEST(a_summary_counts_evictions, ON_GPUS)
{
    RIG_START(rig, .summary = BERTH_ON, .device_budget = BYTES);
    for (int step = 0; step < 4; step++)
        ADD(rig, 0, BERTH_DEPS(berth_write(new_array(rig, "x"))), .on = berth_exec_device(0));
    const char *summary = summary_of(rig);
    EXPECT(strstr(row(summary, "device 0"), "% 4 4.0 KiB 3"));
    EXPECT_TEXT(row(summary, "eviction"), "3 12.0 KiB");
    EXPECT_EQ(strstr(summary, "(simulated)") != NULL, rig_is_simulated(rig));
}

TEST(any_name_stays_on_its_line_in_a_summary, ON_NONE)
{
    RIG_START(rig, .summary = BERTH_ON);
    ADD(rig, 0, .kind = kind_named(AWKWARD_NAME), BERTH_DEPS(berth_write(new_array(rig, "x"))));
    EXPECT(strstr(summary_of(rig),
                  "1  say \"hi\"\\\\n\\u0009&amp; \xc3\xa9\\xff\\xc3 \\u001b[0m\\\n"));
}

TEST(a_great_many_kinds_are_counted_as_one, ON_NONE)
{
    static char names[3000][8];
    RIG_START(rig, .summary = BERTH_ON);
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        (void)snprintf(names[index], sizeof names[index], "%zu", index);
        EXPECT_OK(
            BERTH_SUBMIT(rig->context, .kind = &(berth_kind){names[index], .cpu = idle_kind.cpu}));
    }
    EXPECT(strstr(summary_of(rig), " 1976  (all others)\n"));
}

TEST(nothing_is_printed_unasked, ON_NONE)
{
    START_TRACED(rig, 0);
    ADD(rig, 0, BERTH_DEPS(berth_write(new_array(rig, "x"))));
    EXPECT_TEXT(summary_of(rig), "");
}
