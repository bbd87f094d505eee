sources += files('election.c', 'partition.c', 'plan.c')
