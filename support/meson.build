sources += files('footprint.c', 'status.c')
