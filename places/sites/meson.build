sources += files('division.c', 'green.c', 'site.c', 'streams.c')
