cimport cython
from libc.stdint cimport uint64_t

from durak_client.training cimport memory
from durak_rules cimport bits, cards
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef uint64_t ALL_CARDS
cdef int HAND_SIZE, STALL_BOUTS, _CARDS, _MOST_SEATS
cdef Py_ssize_t _ACTIONS, _PER_SEAT, _KNOWN, _SEATS, _TABLE, _SIZE

@cython.locals(move=Move)
cpdef mark_legal(bytearray masks, Py_ssize_t row, View view)

@cython.final
cdef class Rows:
    cdef Py_ssize_t _count
    cdef readonly object _array
    cdef float *_values
    cdef bytearray _legal

    cpdef write(self, Py_ssize_t row, View view)
    @cython.locals(attacks=uint64_t, unbeaten=uint64_t, to_beat=uint64_t)
    @cython.locals(number=Py_ssize_t, card=int, trump_card=int)
    cdef int _write_cards(self, Py_ssize_t at, View view) except -1
    @cython.locals(shown=Shown, seats=int, seat=int)
    cdef int _write_seats(self, Py_ssize_t start, View view) except -1
    @cython.locals(phase=int)
    cdef int _write_table(self, Py_ssize_t at, View view) except -1
