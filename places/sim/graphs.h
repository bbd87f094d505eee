/* Graphs, as they are built. A node's dependencies are always older than it is. */
#ifndef BERTH_PLACES_SIM_GRAPHS_H
#define BERTH_PLACES_SIM_GRAPHS_H

#include "places/sim/jobs.h"

/* What a conditional handle stands for. */
struct condition {
    CUgraphConditionalHandle handle;
    struct sim_device *device;
    bool has_default, taken; /* by a node */
    unsigned initial;
    struct node node;
};

struct graph_node {
    CUgraphNode handle;
    struct sim_graph *graph;
    struct sim_job *job;
    struct sim_graph *body;            /* of a loop or a child node */
    const struct condition *condition; /* of a loop */
    uint32_t index;
    bool has_switch;
    uint32_t step;    /* where it ends in the executable that was last made */
    uint64_t mark;    /* for whoever is walking the graph */
    uint64_t owed_to; /* the capture that made it, and so must join it; or zero */
    uint64_t excused; /* the capture whose dependencies it was taken out of, or zero */
    uint32_t count;
    struct graph_node *dependencies[];
};

struct sim_graph {
    CUgraph handle;
    struct graph_node *parent; /* whose body it is, or null */
    bool maimed;               /* a body within it was destroyed by a capture that failed */
    struct graph_node **nodes;
    uint32_t count, capacity;
    struct queue conditions;
    struct queue holdings; /* of user objects */
};

/* A stale handle is a finding. */
CUresult sim_find_graph(struct sim *sim, const char *call, CUgraph handle,
                        struct sim_graph **graph);
CUresult sim_find_node(struct sim *sim, const char *call, CUgraphNode handle,
                       struct graph_node **node);

/* Null if memory has run out. */
struct sim_graph *sim_graph_create(struct sim *sim);
void sim_graph_destroy(struct sim *sim, struct sim_graph *graph);

/* As an H100's driver does when a capture fails, even if the graph is the caller's or a body. */
void sim_graph_discard(struct sim *sim, struct sim_graph *graph);

/* A real driver crashes on a graph that has lost a body, so this is a finding. */
CUresult sim_check_whole(struct sim *sim, const char *call, const struct sim_graph *graph);

/* Nodes that a call names. */
struct node_set {
    const CUgraphNode *handles;
    size_t count;
};

/* They must be the graph's, and all different. Only plain edges are simulated. */
CUresult sim_check_dependencies(struct sim *sim, const char *call, const struct sim_graph *graph,
                                struct node_set nodes, const CUgraphEdgeData *edges);

/* Takes over the job, also on failure. A null one means that memory has run out. */
CUresult sim_add_node(struct sim *sim, const char *call, struct sim_graph *graph,
                      struct node_set dependencies, struct sim_job *job, CUgraphNode *handle);

/* The body of a loop takes only some jobs. */
bool sim_graph_admits(const struct sim_graph *graph, const struct sim_job *job);

/* Hands `body` over to the graph's newest node. */
static inline void sim_give_body(struct sim_graph *graph, struct sim_graph *body)
{
    body->parent = graph->nodes[graph->count - 1];
    body->parent->body = body;
}

CUresult sim_add_loop(struct sim *sim, struct sim_graph *graph, struct node_set dependencies,
                      CUDA_CONDITIONAL_NODE_PARAMS *parameters, CUgraphNode *handle);

/* Where the nodes of a context run. */
CUresult sim_find_site(struct sim *sim, const char *call, CUcontext context, struct site *site);

/* Gives `to` a reference to each user object that `from` holds. False if memory has run out. */
bool sim_share_holdings(struct queue *to, const struct queue *from);
void sim_drop_holdings(struct sim *sim, struct queue *holdings);

#endif
