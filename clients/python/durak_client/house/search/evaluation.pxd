# These C types are for the arena's build. A copy of the bot runs without this file.
cimport cython

# Types are renamed, or Cython would let the .py import them only from their defining modules.
from durak_rules.position cimport Position as CPosition

cdef object exp, log
cdef dict WEIGHTS
cdef list _WEIGHTS_BY_STOCK

cpdef double expected_score(CPosition position, int seat) except? -1
@cython.locals(
    card=int, rank=int, suit=int, trump=int, last_rank=int, suits_seen=int, plain_ranks=int,
    trumps=int, trump_ranks=int, repeats=int, plain_suits=int, terms=cython.double[9],
    weights=list, index=int, weight=double,
)
cdef double _strength(CPosition position, int seat) except? -1
