sources += files('topology.c')
