cimport cython

from durak_client.training cimport memory
from durak_client.training.rows cimport Rows
from durak_rules.position cimport Position
from durak_rules.view cimport View

cdef Py_ssize_t _NO_EVENTS
cdef tuple MOVES

@cython.final
cdef class Games:
    cdef readonly list positions
    cdef list _next_deals
    cdef object _seats, _seed

    @cython.locals(position=Position, rows=Rows, view=View, game=Py_ssize_t)
    cpdef tuple advance(self, bytes actions)
    @cython.locals(position=Position)
    cpdef list views(self, list games)
    cdef Position _deal(self, Py_ssize_t game)
