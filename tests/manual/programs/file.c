#include "tests/manual/programs/expect.h"

static berth_status count_cpu(berth_task *task)
{
    const unsigned char *bytes = berth_task_data(task, 0);
    double *totals = berth_task_data(task, 1);
    for (uint64_t i = 0; i < berth_task_extent(task, 0, 0); i++)
        totals[bytes[i]]++;
    return BERTH_OK;
}

int main(void)
{
    static const berth_kind count = KIND("count", count_cpu);
    const char *path = "letters.txt";
    FILE *letters = fopen(path, "w");
    EXPECT(letters && fputs("abracadabra", letters) >= 0 && fclose(letters) == 0);

    const uint64_t offset = 3, bytes = 5;
    berth_context *context = new_context();
    berth_data *buffer, *totals = filled(context, BERTH_SHAPE(double, 256), 0);
    berth_data_create(context, BERTH_SHAPE(char, bytes), &buffer);

    berth_file *file;
    berth_file_open(context, path, BERTH_FILE_READ, &file);
    berth_file_read(file, offset, bytes, buffer, NULL); /* a task that writes `buffer` */
    BERTH_SUBMIT(context, .kind = &count, BERTH_DEPS(berth_read(buffer), berth_update(totals)));
    berth_file_close(file); /* once its tasks have run */

    EXPECT(element(totals, 'a') == 3 && element(totals, 'b') == 0 && element(totals, 'd') == 1);
    finish(context);
}
