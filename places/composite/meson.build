sources += files('backing.c', 'composite.c', 'election.c', 'mosaic.c', 'partition.c', 'plan.c')
