cimport cython
from libc.stdint cimport uint32_t

from durak_referee.play.messages cimport GameOver, Turn
from durak_rules.events cimport Event
from durak_rules.moves cimport Move
from durak_rules.position cimport Position

@cython.final
cdef class Table:
    cdef readonly object deal, game_id
    cdef readonly Position position
    cdef public list seats
    cdef public tuple pending_forfeit
    cdef readonly dict notes

    @cython.locals(event=Event, move=Move, at=Py_ssize_t)
    cdef game(self, fault)
    @cython.locals(seat=Seat)
    cdef void clear(self)

@cython.final
cdef class Seat:
    cdef readonly Table table
    cdef readonly Position position
    cdef object game_id
    cdef public Seat neighbour
    cdef readonly int number, bot_index
    cdef bytes _seeds
    cdef Py_ssize_t _turns_had, _events_had, _events_asked

    @cython.locals(seat=Seat)
    cdef Seat seat_to_move(self)
    cdef void fill(self, Turn turn)
    cdef void close_turn(self)
    cpdef skip_turn(self)
    cdef GameOver game_over(self, str cause)
    @cython.locals(seed=uint32_t)
    cdef uint32_t _random_seed(self) except? 0
