cimport cython

from durak_referee.seats.timing cimport SeatState, TimedDealer
from durak_referee.wire.lines cimport OpenTurns

cdef Py_ssize_t LONGEST_LINE, MOST_UNPLAYED_BYTES, BYTES_AN_ANSWER

@cython.final
cdef class Exchange:
    cdef readonly SeatState state
    cdef readonly TimedDealer dealer
    cdef readonly OpenTurns turns
    cdef readonly object writer
    cdef readonly list lines, last_played
    cdef readonly bytes half_line
    cdef readonly Py_ssize_t heard_bytes
    cdef public bint is_playing
    cdef public object doubt
    cdef object _output, _loop, _timer, _poller, _pack
    cdef Py_ssize_t _played_bytes, _quick_in_a_row
    cdef bint _is_deaf

    cpdef take_output(self)
    @cython.locals(data=bytes, lines=list)
    cpdef Py_ssize_t read(self) except -1
    @cython.locals(answers=Py_ssize_t)
    cpdef bint is_flooded(self)
    @cython.locals(answers=list)
    cpdef _play_or_doubt(self)
    @cython.locals(exchange=Exchange, until=double)
    cpdef _on_readable(self)
    @cython.locals(state=SeatState, exchange=Exchange, turns=Py_ssize_t)
    cdef Exchange _only_one_to_move(self)
    cdef bint _is_sure(self)
    cpdef play(self, list answers)
