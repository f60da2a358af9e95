cimport cython
from libc.stdint cimport uint64_t

from durak_rules cimport bits

cdef uint64_t _CLUBS

@cython.locals(mask=uint64_t)
cpdef uint64_t mask_of(cards) except? 0
cpdef uint64_t same_rank(int card) noexcept
cpdef uint64_t same_suit(int card) noexcept
cpdef uint64_t beating(int attack, uint64_t trumps) noexcept

cdef list _CARDS
cpdef tuple cards_of(uint64_t mask)
