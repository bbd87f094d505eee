/* What the DOT file shows, once Graphviz has drawn it. */
#include "tests/trace/audit.h"

#include <stdio.h>
#include <string.h>

#define NAMED(rig, name, ...) \
    EXPECT_OK(BERTH_SUBMIT((rig)->context, .kind = idle_named(name), __VA_ARGS__))

static const berth_kind *idle_named(const char *name)
{
    static berth_kind kind;
    kind = (berth_kind){name, .cuda = idle_kind.cuda, .cpu = idle_kind.cpu};
    return &kind;
}

static const json_t *node_at(const json_t *graph, size_t index)
{
    return json_array_get(json_object_get(graph, "objects"), index);
}

/* The lines of text that are drawn in it. */
static const char *line_of(const json_t *node, unsigned line)
{
    const json_t *strokes = json_object_get(node, "_ldraw_");
    for (size_t index = 0; index < json_array_size(strokes); index++)
        if (says(json_array_get(strokes, index), "op", "T") && line-- == 0)
            return text_of(json_array_get(strokes, index), "text");
    return "";
}

static uint64_t count_nodes(const json_t *graph, const char *key, const char *value)
{
    uint64_t count = 0;
    for (size_t index = 0; node_at(graph, index); index++)
        count += says(node_at(graph, index), key, value);
    return count;
}

/* `edges` is all of them, in any order, as in "a>b b~c". A tilde is for one that is dashed. */
static void expect_edges(const json_t *graph, const char *edges)
{
    char left[256];
    (void)snprintf(left, sizeof left, " %s ", edges);
    const json_t *all = json_object_get(graph, "edges");
    for (size_t index = 0; index < json_array_size(all); index++) {
        const json_t *edge = json_array_get(all, index);
        char word[64];
        int length = snprintf(word, sizeof word, " %s%c%s ",
                              line_of(node_at(graph, (size_t)number_of(edge, "tail")), 0),
                              says(edge, "style", "dashed") ? '~' : '>',
                              line_of(node_at(graph, (size_t)number_of(edge, "head")), 0));
        test_note("the edge%s", word);
        char *found = strstr(left, word);
        EXPECT(found);
        memset(found, ' ', (size_t)length);
    }
    EXPECT_TEXT(left + strspn(left, " "), "");
}

TEST(edges_that_carry_no_value_are_dashed, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_data *y = new_array(rig, "y");
    NAMED(rig, "a", BERTH_DEPS(berth_write(x), berth_write(y)));
    NAMED(rig, "b", BERTH_DEPS(berth_read(x), berth_read(y)));
    NAMED(rig, "c", BERTH_DEPS(berth_read(x), berth_update(y)));
    NAMED(rig, "d", BERTH_DEPS(berth_write(x)));
    NAMED(rig, "e", BERTH_DEPS(berth_read(x), berth_read(x)));
    berth_counters counters = audit(rig);
    const json_t *graph = read_graph();
    EXPECT_EQ(count_nodes(graph, "class", "task"), counters.tasks_submitted);
    expect_edges(graph, "a>b a>c b~c a~d b~d c~d d>e");
}

TEST(only_boxes_that_overlap_make_edges, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    NAMED(rig, "low", BERTH_DEPS(berth_within(berth_write(x), &low)));
    NAMED(rig, "high", BERTH_DEPS(berth_within(berth_write(x), &high)));
    NAMED(rig, "again", BERTH_DEPS(berth_within(berth_update(x), &low)));
    NAMED(rig, "all", BERTH_DEPS(berth_read(x)));
    audit(rig);
    expect_edges(read_graph(), "low>again again>all high>all");
}

TEST(a_write_to_a_box_hides_what_came_before_it_there, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    berth_box low = {1, {0}, {WORDS / 2}};
    berth_box high = {1, {WORDS / 2}, {WORDS / 2}};
    NAMED(rig, "first", BERTH_DEPS(berth_write(x)));
    NAMED(rig, "peek", BERTH_DEPS(berth_read(x)));
    NAMED(rig, "low", BERTH_DEPS(berth_within(berth_write(x), &low)));
    NAMED(rig, "again", BERTH_DEPS(berth_within(berth_update(x), &low)));
    NAMED(rig, "high", BERTH_DEPS(berth_within(berth_update(x), &high)));
    NAMED(rig, "all", BERTH_DEPS(berth_read(x)));
    audit(rig);
    expect_edges(read_graph(), "first>peek first~low peek~low low>again first>high peek~high "
                               "again>all high>all");
}

TEST(a_write_in_the_middle_leaves_each_side_to_its_writer, ON_NONE)
{
    START_TRACED(rig, 0);
    berth_data *x;
    berth_data_desc desc = {.shape = {.element_size = 4, .rank = 2, .extent = {3, 3}}};
    EXPECT_OK(berth_data_define(rig->context, &desc, &x));
    NAMED(rig, "first", BERTH_DEPS(berth_write(x)));
    NAMED(rig, "hole", BERTH_DEPS(berth_within(berth_write(x), &(berth_box){2, {1, 1}, {1, 1}})));
    for (uint64_t cell = 0; cell < 9; cell++) {
        berth_box box = {2, {cell % 3, cell / 3}, {1, 1}};
        NAMED(rig, cell == 4 ? "in" : "out", BERTH_DEPS(berth_within(berth_read(x), &box)));
    }
    audit(rig);
    expect_edges(read_graph(), "first~hole hole>in first>out first>out first>out first>out "
                               "first>out first>out first>out first>out");
}

TEST(members_that_share_out_a_datum_do_not_follow_each_other, ON_PEERS)
{
    START_TRACED(rig, 0);
    berth_exec pair;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &pair));
    berth_dep shared =
        berth_at(berth_update(wrap_array(rig, MEMORY_MANAGED, 0).data), berth_place_managed());
    NAMED(rig, "a", BERTH_DEPS(shared));
    NAMED(rig, "b", BERTH_DEPS(shared), .on = pair);
    NAMED(rig, "c", BERTH_DEPS(shared), .on = pair);
    NAMED(rig, "d", BERTH_DEPS(shared));
    audit(rig);
    expect_edges(read_graph(), "a>b a>b b>c b>c b>c b>c c>d c>d");
}

TEST(members_that_overwrite_a_datum_together_take_no_value, ON_PEERS)
{
    START_TRACED(rig, 0);
    berth_exec pair;
    EXPECT_OK(berth_grid_of_devices(rig->machine, (int[]){0, 1}, 2, &pair));
    berth_dep shared =
        berth_at(berth_write(wrap_array(rig, MEMORY_MANAGED, 0).data), berth_place_managed());
    NAMED(rig, "a", BERTH_DEPS(shared));
    NAMED(rig, "b", BERTH_DEPS(shared), .on = pair);
    audit(rig);
    expect_edges(read_graph(), "a~b a~b");
}

TEST(a_new_datum_at_an_old_address_has_no_past, ON_ALL)
{
    START_TRACED(rig, 0);
    for (int round = 0; round < 8; round++) {
        berth_data *x = new_array(rig, "x");
        NAMED(rig, "a", BERTH_DEPS(berth_write(x)));
        berth_data_destroy(x);
        EXPECT_OK(berth_context_wait(rig->context));
    }
    audit(rig);
    expect_edges(read_graph(), "");
}

TEST(replayed_tasks_are_drawn_one_by_one, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = wrap_array(rig, MEMORY_PINNED, 0).data;
    berth_recording *recording;
    EXPECT_OK(berth_recording_begin(rig->context, &recording));
    NAMED(rig, "a", BERTH_DEPS(berth_update(x)));
    NAMED(rig, "b", BERTH_DEPS(berth_update(x)));
    EXPECT_OK(berth_recording_end(recording));
    EXPECT_OK(berth_recording_launch(recording));
    EXPECT_OK(berth_recording_launch(recording));
    berth_counters counters = audit(rig);
    const json_t *graph = read_graph();
    EXPECT_EQ(count_nodes(graph, "class", "task"), counters.tasks_submitted);
    expect_edges(graph, "a>b b>a a>b");
}

TEST(failed_and_skipped_tasks_are_marked, ON_ALL)
{
    START_TRACED(rig, 0);
    berth_data *x = new_array(rig, "x");
    SUBMIT_FAILURE(rig, .kind = kind_named("bad"), BERTH_DEPS(berth_write(x)));
    NAMED(rig, "skipped", BERTH_DEPS(berth_read(x)), .on = berth_exec_host());
    NAMED(rig, "apart", BERTH_DEPS(berth_write(new_array(rig, "y"))));
    berth_counters counters = audit(rig);
    const json_t *graph = read_graph();
    EXPECT_EQ(count_nodes(graph, "class", "task"), counters.tasks_submitted);
    EXPECT_EQ(count_nodes(graph, "penwidth", "2"), counters.tasks_failed + counters.tasks_skipped);
    EXPECT_EQ(count_nodes(graph, "style", "rounded,dashed"), counters.tasks_skipped);
    expect_edges(graph, "bad>skipped");
}

TEST(any_name_stays_text_in_a_graph, ON_NONE)
{
    static const char drawn[] = "say \"hi\"\\\\n\\u0009&amp; \xc3\xa9\\xff\\xc3 \\u001b[0m\\";
    START_TRACED(rig, 0);
    SUBMIT_FAILURE(rig, .kind = kind_named(AWKWARD_NAME),
                   BERTH_DEPS(berth_write(new_array(rig, "\\N\"]; 7 -> 8 [\""))));
    audit(rig);
    const json_t *graph = read_graph();
    EXPECT(!node_at(graph, 1));
    EXPECT_TEXT(line_of(node_at(graph, 0), 0), drawn);
    EXPECT_TEXT(line_of(node_at(graph, 0), 1), "\\N\"]; 7 -> 8 [\"");
}
