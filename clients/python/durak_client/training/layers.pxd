# This file is only a header, and layers.py is never compiled. `Network` checks all the sizes.
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer

cdef extern from *:
    """
    /* Fixed sizes let the compiler use vector instructions. Overflows wrap, as in numpy. */
    enum { WIDTH = 112, FIRST = 256, SECOND = 64, LAST = 2 };
    static inline int16_t durak_unit(const int16_t *inputs, const int16_t *weights, int count) {
        uint32_t sum = 0;
        for (int i = 0; i < count; i++) sum += inputs[i] * weights[i];
        int32_t unit = (int32_t)sum >> 10;
        return unit > INT16_MAX ? INT16_MAX : unit < INT16_MIN ? INT16_MIN : unit;
    }
    static inline int16_t durak_leaky(int16_t sum) { return sum > 0 ? sum : sum >> 4; }
    static void durak_forward(Py_ssize_t rows, const uint16_t *features, const int16_t *first,
                              const int16_t *second, const int16_t *last, int16_t *out) {
        for (; rows--; features += WIDTH) {
            int16_t sums[FIRST], units[SECOND];
            for (int part = 0; part < FIRST; part += 64) {
                int16_t sum[64] = {0};  /* This many stay in registers. */
                for (int at = 0; at < WIDTH && features[at]; at++)
                    #pragma GCC unroll 8
                    for (int i = 0; i < 64; i++) sum[i] += first[features[at] * FIRST + part + i];
                for (int i = 0; i < 64; i++) sums[part + i] = durak_leaky(sum[i]);
            }
            for (int i = 0; i < SECOND; i++)
                units[i] = durak_leaky(durak_unit(sums, second + i * FIRST, FIRST));
            for (int i = 0; i < LAST; i++) *out++ = durak_unit(units, last + i * SECOND, SECOND);
        }
    }
    """
    void _forward "durak_forward"(Py_ssize_t, void *, void *, void *, void *, void *) noexcept

cdef inline void *_data(array) except? NULL:
    cdef Py_buffer buffer
    PyObject_GetBuffer(array, &buffer, PyBUF_SIMPLE)
    cdef void *data = buffer.buf
    PyBuffer_Release(&buffer)
    return data

cdef inline int forward(features, first, second, last, out) except -1:
    _forward(len(features), _data(features), _data(first), _data(second), _data(last), _data(out))
    return 0
