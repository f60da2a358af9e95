cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits, cards
from durak_rules.view cimport Shown, View

@cython.locals(seat=int, shown=Shown)
cdef tuple hands_and_stock(View view, rng)
cdef uint64_t undealt_trumps(int trump_card, int lowest) except? 0
@cython.locals(taken=uint64_t)
cdef uint64_t _take(list pile, int count) except? 0
@cython.locals(width=int, other=Py_ssize_t)
cdef void _shuffle(list pile, rng)
