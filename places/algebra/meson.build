sources += files('format.c', 'interned.c', 'order.c', 'place.c')
