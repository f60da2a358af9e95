cimport cython
from libc.stdint cimport uint32_t, uint64_t

from durak_referee.play.messages cimport GameOver, Turn
from durak_rules cimport bits
from durak_rules.events cimport Event
from durak_rules.moves cimport Move
from durak_rules.view cimport Shown, View

cdef int VARINT, DELIMITED, FIXED32, SHORT, MEDIUM, LONG, SPARE
cdef list _LEGAL_MOVES, _EVENTS, _PHASES

@cython.final
cdef class BatchWriter:
    cdef bytearray _buffer
    cdef unsigned char *_out
    cdef Py_ssize_t _size, _capacity

    cpdef bytes write(self, turns, list games_over, uint32_t clock_ms, uint32_t budget_ms)
    @cython.locals(move=Move, shown=Shown)
    cdef int _turn(self, Turn turn, uint32_t clock_ms, uint32_t budget_ms) except -1
    cdef int _game_over(self, GameOver over) except -1
    @cython.locals(event=Event)
    cdef int _events(self, View view) except -1
    cdef inline void _number(self, int field, uint32_t value) noexcept
    cdef inline void _fixed(self, int field, uint32_t value) noexcept
    @cython.locals(value=cython.uchar)
    cdef inline int _packed(self, int field, tuple values) except -1
    cdef inline int _card_set(self, int field, uint64_t cards) except -1
    cdef inline Py_ssize_t _list(self, int field, Py_ssize_t count) except -1
    @cython.locals(source=cython.p_uchar)
    cdef inline int _serialized(self, bytes fields) except -1
    cdef inline Py_ssize_t _begin(self, int field, int width) except -1
    cdef inline int _end(self, Py_ssize_t start, int width) except -1
    cdef inline Py_ssize_t _reserve(self, Py_ssize_t count) except -1
    cdef int _grow(self) except -1
