/* Copy, fill and file I/O, as tasks. */
#include "tests/fixtures/arrays.h"
#include "tests/fixtures/runner.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(fill_and_copy_keep_to_strides_wherever_they_run, ON_ALL)
{
    const berth_exec places[] = {berth_exec_host(), rig_first_exec(rig)};
    for (enum memory_kind kind = 0; kind < MEMORY_KINDS; kind++)
        for (uint32_t turn = 0; turn < 4; turn++) {
            struct memory first = filled_memory(rig, kind, 70, 0);
            struct memory second = filled_memory(rig, kind, 35, 0);
            berth_data *from =
                WRAP_MEMORY(rig, first, .shape = berth_shape_matrix(4, 3, 7, 10)).data;
            berth_data *to = WRAP_MEMORY(rig, second, .shape = berth_shape_matrix(4, 3, 7, 5)).data;
            const uint32_t value = 0x01020304 + turn;
            EXPECT_OK(berth_data_fill(from, BERTH_CONST_VIEW(value),
                                      &(berth_operation_desc){.on = places[turn % 2]}));
            EXPECT_OK(berth_data_copy(to, from, &(berth_operation_desc){.on = places[turn / 2]}));
            EXPECT_OK(berth_context_wait(rig->context));
            uint32_t seen[35];
            caller_load(rig, second, seen);
            for (int i = 0; i < 35; i++)
                EXPECT_EQ(seen[i], i % 5 < 3 ? value : 0);
        }
}

TEST(fill_and_copy_use_the_host_for_what_no_device_can_hold, ON_H100X1 | ON_H100X8 | ON_CUDA)
{
    RIG_START(rig, .device_budget = 3 * BYTES / 2);
    const uint32_t value = 7;
    berth_data *big = new_array_of(rig, "big", 2 * BYTES);
    EXPECT_ERROR(berth_data_fill(big, BERTH_CONST_VIEW(value),
                                 &(berth_operation_desc){.on = berth_exec_device(0)}),
                 BERTH_ERROR_OUT_OF_MEMORY, "never fit");
    EXPECT_OK(berth_data_fill(big, BERTH_CONST_VIEW(value), NULL));
    berth_data *small = new_array(rig, "small");
    EXPECT_OK(berth_data_copy_box(small, NULL, big, &(berth_box){1, {WORDS}, {WORDS}}, NULL));
    berth_data *copy = new_array(rig, "copy");
    EXPECT_OK(berth_data_copy(copy, small, NULL));
    EXPECT_VALUE(copy, value);
}

TEST(fill_and_copy_refuse_what_does_not_match, ON_NONE)
{
    berth_data *x = wrap_array(rig, MEMORY_PAGEABLE, 1).data;
    EXPECT_ERROR(berth_data_fill(x, BERTH_CONST_VIEW((char){0}), NULL), BERTH_ERROR_INVALID,
                 "filling", "have 4 bytes, but `element` has 1");
    EXPECT_ERROR(berth_data_copy(x, x, NULL), BERTH_ERROR_INVALID, "the same");
    EXPECT_ERROR(berth_data_copy(new_token(rig), x, NULL), BERTH_ERROR_INVALID, "token");

    const struct {
        berth_data_desc to;
        const char *cause;
    } mismatches[] = {
        {{.shape = BERTH_SHAPE(uint64_t, WORDS)}, "have 4 and 8 bytes"},
        {{.shape = BERTH_SHAPE(uint32_t, WORDS, 1)}, "have 1 and 2 axes"},
        {{.shape = BERTH_SHAPE(uint32_t, 3)}, "and 3 elements along axis 0"},
        {{.shape = BERTH_SHAPE(uint32_t, WORDS), .has_length = BERTH_ON}, "length"},
    };
    for (size_t i = 0; i < COUNT_OF(mismatches); i++) {
        berth_data *to;
        EXPECT_OK(berth_data_define(rig->context, &mismatches[i].to, &to));
        EXPECT_ERROR(berth_data_copy(to, x, NULL), BERTH_ERROR_INVALID, mismatches[i].cause);
    }
    EXPECT_VALUE(x, 1);
}

struct path {
    char text[32];
};

/* A file whose word i is `first + i`. */
static struct path make_file(uint32_t first, uint32_t words)
{
    struct path path = {"/tmp/berth-test-XXXXXX"};
    FILE *file = fdopen(mkstemp(path.text), "w");
    EXPECT(file);
    for (uint32_t value = first; value < first + words; value++)
        fwrite(&value, sizeof value, 1, file);
    EXPECT_EQ(fclose(file), 0);
    return path;
}

static berth_file *open_and_unlink(struct rig *rig, struct path path, berth_file_mode mode)
{
    berth_file *file;
    berth_status status = berth_file_open(rig->context, path.text, mode, &file);
    unlink(path.text);
    EXPECT_OK(status);
    return file;
}

TEST(a_datum_goes_through_a_file_in_task_order, ON_ALL)
{
    berth_file *file = open_and_unlink(rig, make_file(0, 5), BERTH_FILE_CREATE);
    EXPECT_EQ(berth_file_bytes(file), 0);
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    ADD(rig, 5, BERTH_DEPS(berth_write(x)), .cost.seconds = SLOW);
    EXPECT_OK(berth_file_write(file, 12, x, NULL));
    ADD(rig, 99, BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_file_read(file, 12, BYTES, y, NULL));
    berth_file_close(file);
    ADD(rig, 1, BERTH_DEPS(berth_update(y)));
    EXPECT_VALUE(y, 6);
}

TEST(file_errors_name_the_file, ON_NONE | ON_H100X1 | ON_CUDA)
{
    berth_file *file;
    EXPECT_STATUS(berth_file_open(rig->context, "/no/such/file", BERTH_FILE_READ, &file),
                  BERTH_ERROR_IO);
    EXPECT(strstr(berth_last_error(), "/no/such/file"));
    EXPECT_STATUS(berth_file_open(rig->context, "/tmp", BERTH_FILE_READ, &file), BERTH_ERROR_IO);

    struct path path = make_file(0, WORDS);
    file = open_and_unlink(rig, path, BERTH_FILE_READ);
    berth_data *x = new_array(rig, "x");
    EXPECT_STATUS(berth_file_read(file, 0, BYTES - 4, x, NULL), BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_file_read(file, UINT64_MAX - 1, BYTES, x, NULL), BERTH_ERROR_INVALID);
    EXPECT_OK(berth_file_read(file, 4, BYTES, x, NULL));
    EXPECT_STATUS(berth_file_write(file, 0, x, NULL), BERTH_ERROR_INVALID);
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_IO);
    EXPECT(strstr(berth_last_error(), path.text) &&
           strstr(berth_last_error(), "after 4092 of the 4096"));

    EXPECT_OK(berth_file_open(rig->context, "/dev/full", BERTH_FILE_UPDATE, &file));
    EXPECT_OK(berth_file_write(file, 0, wrap_array(rig, MEMORY_PAGEABLE, 1).data, NULL));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_IO);
    EXPECT(strstr(berth_last_error(), "writing /dev/full"));
}

TEST(a_skipped_write_does_not_end_a_files_use, ON_ALL)
{
    berth_file *file = open_and_unlink(rig, make_file(0, 0), BERTH_FILE_UPDATE);
    berth_data *x = new_array(rig, "x");
    SUBMIT_FAILURE(rig, BERTH_DEPS(berth_write(x)));
    EXPECT_OK(berth_file_write(file, 0, x, NULL));
    EXPECT_OK(berth_file_write(file, 0, wrap_array(rig, MEMORY_PAGEABLE, 8).data, NULL));
    EXPECT_OK(berth_file_read(file, 0, BYTES, x, NULL));
    EXPECT_STATUS(berth_context_wait(rig->context), BERTH_ERROR_TASK);
    EXPECT_VALUE(x, 8);
}

TEST(reads_pin_no_more_than_the_cap, ON_H100X1 | ON_CUDA)
{
    RIG_START(rig, .pin_cap = 2 * BYTES);
    berth_file *file = open_and_unlink(rig, make_file(0, WORDS), BERTH_FILE_READ);
    int pinned = 0;
    for (int i = 0; i < 5; i++) {
        berth_data *x = new_array(rig, "x");
        EXPECT_OK(
            berth_file_read(file, 0, BYTES, x, &(berth_operation_desc){.on = berth_exec_host()}));
        berth_lease *lease = acquire(x, BERTH_READ);
        unsigned type = 0;
        EXPECT_CU(rig, PointerGetAttributes, 1,
                  &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, (void *[]){&type},
                  (uintptr_t)berth_lease_data(lease));
        pinned += type == CU_MEMORYTYPE_HOST;
        EXPECT_OK(berth_lease_release(lease));
    }
    EXPECT_EQ(pinned, 2);
}

static void close_file(void *file)
{
    berth_file_close(file);
}

TEST(a_callback_may_close_a_file_as_the_context_goes, ON_NONE | ON_H100X1)
{
    berth_data *data;
    berth_data_desc desc = {.shape = BERTH_SHAPE(char, 1),
                            .release = close_file,
                            .user = open_and_unlink(rig, make_file(0, 1), BERTH_FILE_READ)};
    EXPECT_OK(berth_data_define(rig->context, &desc, &data));
    EXPECT_OK(rig_stop(rig));
}

enum {
    READERS = 4,
    BAD_READER = 2,
    SLOTS = 3,
    RECORDS = 60
};

struct reader {
    struct rig *rig;
    berth_file *file;
    berth_group *group;
    berth_data *slots[SLOTS];
    uint32_t first;
    berth_status status;
    char message[512];
};

static uint32_t record_words(uint32_t record)
{
    return record * 37 % WORDS;
}

struct expectation {
    uint32_t first, words;
};

static berth_status check_record(berth_task *task)
{
    const struct expectation *expected = berth_task_args(task);
    const uint32_t *words = berth_task_data(task, 0);
    bool right = berth_task_length(task, 0) == expected->words;
    for (uint32_t i = 0; right && i < expected->words; i++)
        right = words[i] == expected->first + i;
    return right ? BERTH_OK : berth_task_fail(task, "the record is wrong");
}

/* Each record is read, taken to a device by an update that changes nothing, and checked. */
static berth_status submit_record(struct reader *reader, uint32_t record, uint32_t start)
{
    static const berth_kind check = {.name = "check", .cpu = check_record};
    berth_context *context = reader->rig->context;
    berth_data *slot = reader->slots[record % SLOTS];
    struct expectation expected = {reader->first + start, record_words(record)};
    berth_status status =
        berth_file_read(reader->file, 4 * (uint64_t)start, 4 * (uint64_t)expected.words, slot,
                        &(berth_operation_desc){.group = reader->group});
    if (status == BERTH_OK)
        status = BERTH_SUBMIT(context, .kind = &idle_kind, BERTH_DEPS(berth_update(slot)),
                              .group = reader->group);
    if (status == BERTH_OK)
        status = BERTH_SUBMIT(context, .kind = &check, BERTH_ARGS(expected),
                              BERTH_DEPS(berth_read(slot)), .group = reader->group);
    return status;
}

static void *read_records(void *argument)
{
    struct reader *reader = argument;
    for (uint32_t record = 0, start = 0; record < RECORDS && !reader->status;
         start += record_words(record++))
        reader->status = submit_record(reader, record, start);
    if (reader->status == BERTH_OK)
        reader->status = berth_group_wait(reader->group);
    snprintf(reader->message, sizeof reader->message, "%s", berth_last_error());
    return NULL;
}

TEST(only_the_thread_with_the_bad_file_sees_its_error, ON_ALL)
{
    uint32_t words = 0;
    for (uint32_t record = 0; record < RECORDS; record++)
        words += record_words(record);
    struct reader readers[READERS];
    struct path paths[READERS];
    pthread_t threads[READERS];
    for (uint32_t i = 0; i < READERS; i++) {
        paths[i] = make_file(i << 20, i == BAD_READER ? words / 2 : words);
        readers[i] = (struct reader){rig, open_and_unlink(rig, paths[i], BERTH_FILE_READ),
                                     new_group(rig), .first = i << 20};
        berth_data_desc desc = {.shape = BERTH_SHAPE(uint32_t, WORDS), .has_length = BERTH_ON};
        for (size_t slot = 0; slot < SLOTS; slot++)
            EXPECT_OK(berth_data_define(rig->context, &desc, &readers[i].slots[slot]));
    }
    for (int i = 0; i < READERS; i++)
        EXPECT_EQ(pthread_create(&threads[i], NULL, read_records, &readers[i]), 0);
    for (int i = 0; i < READERS; i++)
        pthread_join(threads[i], NULL);

    for (int i = 0; i < READERS; i++)
        EXPECT_STATUS(readers[i].status, i == BAD_READER ? BERTH_ERROR_IO : BERTH_OK);
    EXPECT(strstr(readers[BAD_READER].message, paths[BAD_READER].text));
    EXPECT_OK(berth_context_wait(rig->context));
    if (rig->devices)
        EXPECT_AT_MOST(rig_counters(rig).bytes_up, 4 * (uint64_t)words * READERS);
}
