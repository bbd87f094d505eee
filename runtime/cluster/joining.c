/* The beginning and the end of a context that spans ranks. */
#include "runtime/cluster/calls.h"
#include "runtime/cluster/cluster.h"
#include "support/descriptor.h"

#include <stdio.h>
#include <stdlib.h>

/* Each rank keeps a table for every other. */
enum {
    MOST_RANKS = 1 << 20
};

berth_status berth_network_fail(berth_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message_va(format ? format : "", arguments);
    va_end(arguments);
    return status;
}

static berth_status check_network(berth_network *network)
{
    if (!network->join || !network->post || !network->send || !network->receive || !network->poll ||
        !network->close)
        return FAIL(BERTH_ERROR_INVALID, "one of the network's functions is null");
    if (network->rank < 0 || network->rank >= network->ranks)
        return FAIL(BERTH_ERROR_INVALID, "the network's `rank` is %d, and its `ranks` %d",
                    network->rank, network->ranks);
    TRY(count_check((uint64_t)network->ranks, MOST_RANKS, "ranks"));
    TRY(count_check(network->cores.count, MOST_RANKS, "cores.count"));
    TRY(count_check(network->devices.count, MOST_RANKS, "devices.count"));
    network->cores.count += !network->cores.count;
    network->devices.count += !network->devices.count;
    if (network->cores.index >= network->cores.count ||
        network->devices.index >= network->devices.count)
        return FAIL(BERTH_ERROR_INVALID, "a share of the network's has an index beyond its count");
    return BERTH_OK;
}

static berth_status add_cluster(berth_context *context, uint64_t copy_budget)
{
    struct courier *courier = context->scheduler.courier;
    size_t ranks = (size_t)courier->network.ranks;
    struct cluster *cluster = heap_allocate(sizeof *cluster + ranks * sizeof *cluster->tables);
    if (!cluster)
        return NO_HEAP("a context");
    *cluster = (struct cluster){context,
                                courier,
                                courier->network.rank,
                                courier->network.ranks,
                                copy_budget,
                                .copies.object_size = sizeof(struct copy)};
    cluster_mix(cluster, copy_budget);
    cluster_log(cluster, CALL_CREATE, NULL, NULL);
    context->cluster = cluster;
    return BERTH_OK;
}

static void free_cluster(berth_context *context)
{
    if (context->cluster)
        pool_destroy(&context->cluster->copies);
    free(context->cluster);
    context->cluster = NULL;
}

berth_status berth_network_context_create_sized(const berth_network *network, size_t network_size,
                                                const berth_context_desc *desc, size_t desc_size,
                                                berth_context **context)
{
    REQUIRE(network);
    berth_network full;
    TRY(descriptor_read(&full, sizeof full, network, network_size, "berth_network"));
    TRY(check_network(&full));

    berth_context *made = NULL;
    berth_status status = context ? BERTH_OK : FAIL(BERTH_ERROR_INVALID, "`context` is null");
    if (status == BERTH_OK)
        status = context_create(desc, desc_size, &full, &made);
    if (status == BERTH_OK)
        status = add_cluster(made, made->copy_budget);
    char cause[MESSAGE_BYTES];
    (void)snprintf(cause, sizeof cause, "%s", berth_last_error());
    berth_status joined = full.join(full.user, status == BERTH_OK);
    if (status == BERTH_OK && joined == BERTH_OK) {
        courier_note_joined(made->scheduler.courier);
        *context = made;
        return BERTH_OK;
    }

    if (status == BERTH_OK)
        (void)snprintf(cause, sizeof cause, "the ranks could not join: %s", berth_last_error());
    if (made)
        free_cluster(made);
    (void)berth_context_destroy(made);
    full.close(full.user, false);
    return FAIL(status == BERTH_OK ? joined : status, "%s", cause);
}

void cluster_part(berth_context *context)
{
    scheduler_lock(&context->scheduler);
    ballot_say_farewell(context->cluster->courier);
    scheduler_unlock(&context->scheduler);
    free_cluster(context);
}

uint64_t cluster_tasks_foreign(const berth_context *context)
{
    return context->cluster ? context->cluster->tasks_foreign : 0;
}
