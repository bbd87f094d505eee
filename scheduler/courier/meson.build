sources += files('ballot.c', 'courier.c', 'journal.c', 'parcel.c', 'wire.c')
