cimport cython
from libc.stdint cimport uint32_t

from durak_rules.view cimport View

@cython.final
cdef class Turn:
    cdef readonly uint32_t id, game_id, random_seed
    cdef readonly View view

@cython.final
cdef class GameOver:
    cdef readonly uint32_t game_id
    cdef readonly View view
    cdef readonly object outcome
    cdef readonly str cause

@cython.final
cdef class Noted:
    cdef readonly object choice
    cdef readonly str note
