/* User objects: a caller's destructor, which runs once nothing holds a reference. */
#include "places/sim/call.h"
#include "places/sim/graphs.h"

#include <limits.h>
#include <stdlib.h>

struct user_object {
    CUuserObject handle;
    void *pointer;
    CUhostFn destroy;
    uint64_t callers, holdings; /* references */
    struct node node;
};

struct holding {
    struct user_object *object;
    struct node node;
};

static _Thread_local bool in_destructor;

bool sim_in_destructor(void)
{
    return in_destructor;
}

void sim_run_destructors(struct queue objects)
{
    bool nested = in_destructor;
    in_destructor = true;
    for (struct user_object *object; (object = QUEUE_POP(&objects, struct user_object, node));) {
        object->destroy(object->pointer);
        free(object);
    }
    in_destructor = nested;
}

static void expire_if_unused(struct sim *sim, struct user_object *object)
{
    if (object->callers > 0 || object->holdings > 0)
        return;
    sim_handles_remove(&sim->object_handles, object->handle);
    queue_push(&sim->expired, &object->node);
}

static bool hold(struct queue *holdings, struct user_object *object)
{
    struct holding *holding = malloc(sizeof *holding);
    if (!holding)
        return false;
    holding->object = object;
    object->holdings++;
    queue_push(holdings, &holding->node);
    return true;
}

bool sim_share_holdings(struct queue *to, const struct queue *from)
{
    QUEUE_EACH(holding, from, struct holding, node)
        if (!hold(to, holding->object))
            return false;
    return true;
}

void sim_drop_holdings(struct sim *sim, struct queue *holdings)
{
    for (struct holding *holding; (holding = QUEUE_POP(holdings, struct holding, node));) {
        holding->object->holdings--;
        expire_if_unused(sim, holding->object);
        free(holding);
    }
}

static bool is_count(unsigned count)
{
    return count > 0 && count <= INT_MAX;
}

static CUresult create(CUuserObject *handle, void *pointer, CUhostFn destroy, unsigned count,
                       unsigned flags)
{
    ENTER(CALL_ALLOCATION, COST_CALL);
    if (!handle || !destroy || !is_count(count) || flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return CUDA_ERROR_INVALID_VALUE;
    struct user_object *object = malloc(sizeof *object);
    CUuserObject added = object ? sim_handles_add(&sim->object_handles, object) : NULL;
    if (!added) {
        free(object);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    *object = (struct user_object){
        .handle = added, .pointer = pointer, .destroy = destroy, .callers = count};
    *handle = added;
    return CUDA_SUCCESS;
}

/* For a call that takes `taken` of the caller's references. */
static CUresult find_object(struct sim *sim, const char *call, CUuserObject handle, unsigned taken,
                            struct user_object **object)
{
    *object = sim_handles_find(&sim->object_handles, handle);
    if (!*object || (*object)->callers < taken)
        return REFUSE(sim, CUDA_ERROR_INVALID_VALUE,
                      "stale handle: %s with a user object that the caller does not hold", call);
    return CUDA_SUCCESS;
}

static CUresult release(CUuserObject handle, unsigned count)
{
    ENTER(CALL_RELEASE, COST_CALL);
    struct user_object *object;
    if (!is_count(count))
        return CUDA_ERROR_INVALID_VALUE;
    CU_TRY(find_object(sim, "cuUserObjectRelease", handle, count, &object));
    object->callers -= count;
    expire_if_unused(sim, object);
    return CUDA_SUCCESS;
}

static CUresult retain_in_graph(CUgraph graph_handle, CUuserObject handle, unsigned count,
                                unsigned flags)
{
    ENTER(CALL_PLAIN, COST_CALL);
    static const char call[] = "cuGraphRetainUserObject";
    struct sim_graph *graph;
    struct user_object *object;
    if (!is_count(count) || flags > CU_GRAPH_USER_OBJECT_MOVE)
        return CUDA_ERROR_INVALID_VALUE;
    unsigned moved = flags ? count : 0;
    CU_TRY(sim_find_graph(sim, call, graph_handle, &graph));
    CU_TRY(find_object(sim, call, handle, moved, &object));
    if (!hold(&graph->holdings, object))
        return CUDA_ERROR_OUT_OF_MEMORY;
    object->callers -= moved;
    return CUDA_SUCCESS;
}

void sim_report_leaked_objects(struct sim *sim)
{
    for (uint32_t i = 0; i < sim->object_handles.count; i++) {
        const struct user_object *object = sim->object_handles.slots[i].object;
        if (object && object->callers > 0)
            sim_report(sim, "leak: a user object outlived the machine");
    }
}

void sim_objects_close(struct sim *sim)
{
    sim_run_destructors(queue_take(&sim->expired));
    for (uint32_t i = 0; i < sim->object_handles.count; i++)
        free(sim->object_handles.slots[i].object);
    free(sim->object_handles.slots);
}

void sim_install_user_objects(struct driver *driver)
{
    driver->UserObjectCreate = create;
    driver->UserObjectRelease = release;
    driver->GraphRetainUserObject = retain_in_graph;
}
