cimport cython

from durak_referee.play.messages cimport Turn
from durak_referee.play.table cimport Seat

@cython.final
cdef class Player:
    cdef public Py_ssize_t tables
    cdef public object given_up
    cdef readonly object recovery
    cdef public list waiting
    cdef readonly list games_over, asked
    cdef readonly Py_ssize_t owed
    cdef Py_ssize_t repeated_answers, _settled

    cpdef bint has_news(self)
    cdef void _ask(self, Seat seat, Turn turn)
    @cython.locals(seat=Seat)
    cdef Seat settle(self, long long turn_id)
    cdef list take_owed(self)
    cdef list take_waiting(self)
