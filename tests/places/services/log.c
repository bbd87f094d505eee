#include "support/log.h"

#include "tests/fixtures/runner.h"
#include "tests/places/services/heard.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static berth_status make_machine(berth_machine_desc desc)
{
    berth_machine *machine;
    berth_status status = berth_machine_create(&desc, &machine);
    return status == BERTH_OK ? berth_machine_destroy(machine) : status;
}

static const berth_machine_desc NO_GPU = {.driver = "none"};

/* What making a machine writes to standard error. */
static const char *printed_with(const char *setting)
{
    static char text[256];
    int ends[2], saved = dup(STDERR_FILENO);
    EXPECT(saved >= 0 && pipe(ends) == 0);
    EXPECT((setting ? setenv("BERTH_LOG", setting, 1) : unsetenv("BERTH_LOG")) == 0);
    dup2(ends[1], STDERR_FILENO);
    berth_status status = make_machine(NO_GPU);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(ends[1]);
    ssize_t bytes = read(ends[0], text, sizeof text - 1);
    close(ends[0]);
    unsetenv("BERTH_LOG");
    EXPECT_OK(status);
    EXPECT(bytes >= 0);
    text[bytes] = '\0';
    return text;
}

TEST(the_log_prints_only_when_asked, ON_NONE)
{
    (void)rig;
    EXPECT(
        !strcmp(printed_with("info"), "berth: info: the driver is none: BERTH_DRIVER is none\n"));
    EXPECT(!*printed_with("warning"));
    EXPECT(!*printed_with("off"));
    EXPECT(!*printed_with(NULL));
}

TEST(the_choice_of_driver_is_logged, ON_NONE | ON_H100X8 | ON_CUDA)
{
    berth_machine_info info;
    EXPECT_OK(berth_machine_query(rig->machine, &info));
    struct heard heard = {0};
    EXPECT_OK(berth_log_set(BERTH_LOG_INFO, hear, &heard));
    EXPECT_OK(make_machine(backend_describe(rig->backend)));
    stop_hearing();
    EXPECT_EQ(heard.level, BERTH_LOG_INFO);
    EXPECT_HEARD(heard, info.driver);
}

TEST(a_level_includes_those_before_it_and_evaluates_no_others, ON_NONE)
{
    (void)rig;
    for (berth_log_level level = BERTH_LOG_OFF; level <= BERTH_LOG_DEBUG; level++) {
        struct heard heard = {0};
        unsigned evaluated = 0;
        EXPECT_OK(berth_log_set(level, hear, &heard));
        for (berth_log_level each = BERTH_LOG_ERROR; each <= BERTH_LOG_DEBUG; each++)
            LOG(each, "%u", evaluated++);
        stop_hearing();
        EXPECT_EQ(heard.count, level - BERTH_LOG_OFF);
        EXPECT_EQ(evaluated, heard.count);
    }
}

TEST(a_bad_level_changes_nothing_and_a_given_one_wins, ON_NONE)
{
    (void)rig;
    struct heard heard = {0};
    setenv("BERTH_LOG", "loud", 1);
    EXPECT_ERROR(make_machine(NO_GPU), BERTH_ERROR_INVALID, "BERTH_LOG", "loud", "debug");
    EXPECT_OK(berth_log_set(BERTH_LOG_INFO, hear, &heard));
    EXPECT_ERROR(berth_log_set(BERTH_LOG_DEFAULT, NULL, NULL), BERTH_ERROR_INVALID, "BERTH_LOG");
    EXPECT_ERROR(berth_log_set((berth_log_level)6, NULL, NULL), BERTH_ERROR_INVALID, "6");
    EXPECT_OK(make_machine(NO_GPU));
    unsetenv("BERTH_LOG");
    stop_hearing();
    EXPECT_EQ(heard.count, 1);
}

static void meddle(void *status, berth_log_level level, const char *message)
{
    LOG(level, "%s", message);
    *(berth_status *)status = berth_log_set(BERTH_LOG_OFF, NULL, NULL);
    errno = EPERM;
}

TEST(a_callback_neither_hangs_the_log_nor_changes_errno, ON_NONE)
{
    (void)rig;
    berth_status status = BERTH_OK;
    EXPECT_OK(berth_log_set(BERTH_LOG_INFO, meddle, &status));
    errno = ENOSPC;
    LOG(BERTH_LOG_INFO, "anything");
    EXPECT_EQ(errno, ENOSPC);
    stop_hearing();
    EXPECT_EQ(status, BERTH_ERROR_DEADLOCK);
}

enum {
    WRITERS = 4,
    MESSAGES = 2000
};

static void *write_messages(void *unused)
{
    for (int i = 0; i < MESSAGES; i++)
        LOG(BERTH_LOG_DEBUG, "message %d", i);
    return unused;
}

TEST(callbacks_take_turns_and_a_replaced_one_is_done, ON_NONE)
{
    (void)rig;
    struct heard first = {0}, second = {0};
    pthread_t writers[WRITERS];
    EXPECT_OK(berth_log_set(BERTH_LOG_DEBUG, hear, &first));
    for (int i = 0; i < WRITERS; i++)
        EXPECT_EQ(pthread_create(&writers[i], NULL, write_messages, NULL), 0);
    EXPECT_OK(berth_log_set(BERTH_LOG_DEBUG, hear, &second));
    unsigned before = first.count;
    for (int i = 0; i < WRITERS; i++)
        pthread_join(writers[i], NULL);
    stop_hearing();
    EXPECT_EQ(before + second.count, (uint64_t)WRITERS * MESSAGES);
}
