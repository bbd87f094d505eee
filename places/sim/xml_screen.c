#include "places/sim/xml_screen.h"

#include "support/heap.h"

#include <hwloc.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"
#define NAME "abcdefghijklmnopqrstuvwxyz_0123456789"

enum {
    MOST_DEPTH = 64,
    MOST_ATTRIBUTES = 64,
    MOST_INDEX = 1 << 16,      /* of a processor or a node: hwloc makes sets that large */
    MOST_MATRIX_SIDE = 1 << 12 /* hwloc allocates the square before it reads a value */
};

enum set {
    CPUS,
    ALL_CPUS,
    NODES,
    ALL_NODES,
    SETS
};

struct element {
    const char *name; /* where it stands in the text */
    bool has_sets, is_processor;
    hwloc_bitmap_t sets[SETS];
    unsigned last_child; /* the first processor of its latest child */
};

struct screen {
    char *at;
    int depth;
    bool has_processor, has_node;
    struct element open[MOST_DEPTH];
};

#define REFUSE(...) FAIL(BERTH_ERROR_INVALID, __VA_ARGS__)

static bool begins(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool same_name(const char *a, const char *b)
{
    size_t length = strspn(a, NAME);
    return length == strspn(b, NAME) && strncmp(a, b, length) == 0;
}

/* Steps over ` key="value"`, and returns the value. Null if none comes next. */
static char *take_attribute(char **at)
{
    char *key = *at + strspn(*at, SPACE);
    char *equals = key + strspn(key, NAME);
    char *end = begins(equals, "=\"") ? strchr(equals + 2, '"') : NULL;
    if (!end)
        return NULL;
    *at = end + 1;
    return equals + 2;
}

/* It ends at a quote. Null if the element has no such attribute. */
static char *value_of(char *name, const char *key)
{
    for (char *at = name + strspn(name, NAME);;) {
        const char *found = at + strspn(at, SPACE);
        char *value = take_attribute(&at);
        if (!value || same_name(found, key))
            return value;
    }
}

/* Words of 32 bits in hexadecimal, with commas between them. One in the middle may be empty. */
static bool is_set(const char *at)
{
    for (; begins(at, "0x"); at += strspn(at, ",")) {
        size_t digits = strspn(at + 2, "0123456789abcdefABCDEF");
        at += 2 + digits;
        if (digits < 1 || digits > 8 || *at != ',')
            return digits >= 1 && digits <= 8 && *at == '"';
    }
    return false;
}

static berth_status check_attributes(char *name)
{
    char *at = name + strspn(name, NAME);
    for (int count = 0; count <= MOST_ATTRIBUTES; count++) {
        const char *key = at + strspn(at, SPACE);
        const char *value = take_attribute(&at);
        if (!value)
            return BERTH_OK;
        if (value != value_of(name, key))
            return REFUSE("an attribute is given twice");
        if (begins(value - strlen("set=\""), "set") && !is_set(value))
            return REFUSE("a set of processors or nodes is garbled");
    }
    return REFUSE("a tag has more than %d attributes", MOST_ATTRIBUTES);
}

static berth_status read_sets(char *name, struct element *object)
{
    static const char *const keys[SETS] = {"cpuset", "complete_cpuset", "nodeset",
                                           "complete_nodeset"};
    for (int set = 0; set < SETS; set++) {
        char *value = value_of(name, keys[set]);
        if (!value)
            return REFUSE("an object has no %s", keys[set]);
        if (!object->sets[set] && !(object->sets[set] = hwloc_bitmap_alloc()))
            return NO_HEAP("a set");
        char *end = strchr(value, '"');
        *end = '\0';
        int result = hwloc_bitmap_sscanf(object->sets[set], value);
        *end = '"';
        if (result != 0)
            return NO_HEAP("a set");
    }
    object->has_sets = true;
    return BERTH_OK;
}

/* A processor or a node is the one member of its own set. */
static bool is_itself(char *name, hwloc_const_bitmap_t set)
{
    const char *index = value_of(name, "os_index");
    long member = hwloc_bitmap_first(set);
    return index && strtol(index, NULL, 10) == member && member < MOST_INDEX &&
           hwloc_bitmap_weight(set) == 1;
}

static berth_status check_within(const struct element *object, const struct element *parent)
{
    bool within = hwloc_bitmap_isincluded(object->sets[CPUS], object->sets[ALL_CPUS]) &&
                  hwloc_bitmap_isincluded(object->sets[NODES], object->sets[ALL_NODES]);
    for (int set = 0; set < SETS && parent->has_sets; set++)
        within = within && hwloc_bitmap_isincluded(object->sets[set], parent->sets[set]);
    return within ? BERTH_OK : REFUSE("an object has processors or nodes that its parent lacks");
}

static berth_status check_order(const struct element *object, struct element *parent)
{
    if (parent->is_processor)
        return REFUSE("a PU has parts of its own");
    unsigned first = (unsigned)hwloc_bitmap_first(object->sets[ALL_CPUS]); /* empty comes last */
    if (first < parent->last_child)
        return REFUSE("an object is out of order");
    parent->last_child = first;
    return BERTH_OK;
}

static berth_status check_object(struct screen *screen, char *name)
{
    struct element *object = &screen->open[screen->depth];
    const char *type_name = value_of(name, "type");
    hwloc_obj_type_t type;
    if (!type_name || hwloc_type_sscanf(type_name, &type, NULL, 0) != 0)
        return REFUSE("an object is of no known type");
    if ((type == HWLOC_OBJ_MACHINE) != (screen->depth == 1))
        return REFUSE("the outermost object, and no other, must be the Machine");
    if (hwloc_obj_type_is_io(type) || type == HWLOC_OBJ_MISC)
        return BERTH_OK;

    TRY(read_sets(name, object));
    TRY(check_within(object, object - 1));
    if ((type == HWLOC_OBJ_PU && !is_itself(name, object->sets[CPUS])) ||
        (type == HWLOC_OBJ_NUMANODE && !is_itself(name, object->sets[NODES])))
        return REFUSE("an object's os_index does not match its set, or is above %d",
                      MOST_INDEX - 1);
    object->is_processor = type == HWLOC_OBJ_PU;
    screen->has_processor |= object->is_processor;
    screen->has_node |= type == HWLOC_OBJ_NUMANODE;
    return hwloc_obj_type_is_normal(type) ? check_order(object, object - 1) : BERTH_OK;
}

static berth_status check_element(struct screen *screen, char *name)
{
    TRY(check_attributes(name));
    const char *side = value_of(name, "nbobjs");
    if (side && strtoul(side, NULL, 10) > MOST_MATRIX_SIDE)
        return REFUSE("a matrix of distances is too large: the most is %d a side",
                      MOST_MATRIX_SIDE);
    const char *version = value_of(name, "version");
    if (screen->depth == 0 && (!version || strtol(version, NULL, 10) < 2))
        return REFUSE("this is the format of hwloc 1, which `lstopo -i old.xml new.xml` converts");
    return same_name(name, "object") ? check_object(screen, name) : BERTH_OK;
}

static berth_status open_element(struct screen *screen)
{
    char *name = screen->at + 1;
    char *end = name + strspn(name, NAME);
    while (take_attribute(&end))
        continue;
    end += strspn(end, SPACE);
    bool is_empty = begins(end, "/>");
    if (!is_empty && *end != '>')
        return REFUSE(strchr(end, '>') ? "a tag is garbled" : "the file is cut short");
    if (screen->depth == MOST_DEPTH)
        return REFUSE("elements are nested more than %d deep", MOST_DEPTH);

    struct element *element = &screen->open[screen->depth];
    element->name = name;
    element->has_sets = element->is_processor = false;
    element->last_child = 0;
    TRY(check_element(screen, name));
    screen->depth += !is_empty;
    screen->at = end + 1 + is_empty;
    return BERTH_OK;
}

static berth_status close_element(struct screen *screen)
{
    char *end = strchr(screen->at, '>');
    if (!end)
        return REFUSE("the file is cut short");
    if (!same_name(screen->at + 2, screen->open[--screen->depth].name))
        return REFUSE("a closing tag does not match");
    screen->at = end + 1;
    return BERTH_OK;
}

/* Moves on to the next tag. Only arrays and a user's own data hold text. */
static berth_status pass_text(struct screen *screen)
{
    const char *within = screen->open[screen->depth - 1].name;
    bool holds_text = same_name(within, "indexes") || same_name(within, "u64values") ||
                      same_name(within, "userdata");
    screen->at += holds_text ? strcspn(screen->at, "<") : strspn(screen->at, SPACE);
    if (*screen->at != '<')
        return REFUSE(*screen->at ? "there is text outside the tags" : "the file is cut short");
    return BERTH_OK;
}

static berth_status walk(struct screen *screen)
{
    TRY(open_element(screen));
    while (screen->depth > 0) {
        TRY(pass_text(screen));
        TRY(screen->at[1] == '/' ? close_element(screen) : open_element(screen));
    }
    if (!screen->has_processor || !screen->has_node)
        return REFUSE("the topology ends with no %s", screen->has_node ? "PU" : "NUMANode");
    return BERTH_OK;
}

static void blank_comments(char *text)
{
    for (char *end; (text = strstr(text, "<!--")) && (end = strstr(text, "-->"));)
        for (; text < end + strlen("-->"); text++)
            *text = *text == '\n' ? '\n' : ' ';
}

static int line_of(const char *text, const char *at)
{
    int line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return line;
}

berth_status xml_screen(char *text, const char **topology)
{
    blank_comments(text);
    struct screen screen = {.at = strstr(text, "<topology")};
    *topology = screen.at;
    if (!screen.at)
        return REFUSE("it has no <topology>, so it is not an hwloc XML file in UTF-8");
    berth_status status = walk(&screen);
    for (int depth = 0; depth < MOST_DEPTH; depth++)
        for (int set = 0; set < SETS; set++)
            hwloc_bitmap_free(screen.open[depth].sets[set]);
    if (status != BERTH_OK)
        return FAIL(status, "on its line %d, %s", line_of(text, screen.at), berth_last_error());
    return BERTH_OK;
}
