# These C types are for the arena's build. A copy of the bot runs without this file.
cimport cython

# Types are renamed, or Cython would let the .py import them only from their defining modules.
from durak_rules.moves cimport Move as CMove
from durak_rules.position cimport Position as CPosition

cdef dict _COSTS

@cython.locals(best=CMove, move=CMove, least=int, cost=int)
cdef CMove _cheapest(tuple moves, list costs)
cpdef tuple play_out(CPosition position, CMove move, rng)
@cython.locals(costs=list, nodes=int)
cdef int _finish_bout(CPosition position, CMove move) except -1
@cython.locals(costs=list, nodes=int)
cdef int _finish_game(CPosition position, CMove move, rng) except -1
