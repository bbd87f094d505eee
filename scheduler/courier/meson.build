sources += files('ballot.c', 'courier.c', 'journal.c', 'parcel.c', 'stand_in.c', 'wire.c')
