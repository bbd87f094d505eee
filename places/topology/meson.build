sources += files('fabric.c', 'nodes.c', 'queries.c', 'routes.c', 'topology.c', 'wiring.c')
