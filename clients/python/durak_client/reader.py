"""Walks over the fields of a protobuf message, without making an object for any of them."""

# A field's tag is 8 × its number + one of these.
VARINT, FIXED64, DELIMITED, FIXED32 = 0, 1, 2, 5
_MALFORMED = "the referee sent a malformed message"


class Reader:
    """After `next_field`, `data[start:at]` holds the field's bytes, and `value` its varint."""

    def __init__(self, data: bytes) -> None:
        self.data, self._size = data, len(data)
        self.start = self.at = self.value = 0

    def next_field(self) -> int:
        """Moves to the next field, and returns its number, or 0 at the end of the message."""
        data, at = self.data, self.at
        if at == self._size:
            return 0
        # Nearly every varint is one byte, and a call for each would be slow when interpreted.
        tag, self.at = data[at], at + 1
        if tag >= 0x80:
            tag = self._rest_of_varint(tag)
        kind, self.start = tag & 7, self.at
        if kind in (VARINT, DELIMITED):
            number = data[self.at]
            self.at += 1
            self.value = number if number < 0x80 else self._rest_of_varint(number)
            if kind == VARINT:
                return tag >> 3
            self.start, length = self.at, self.value
        elif kind in (FIXED32, FIXED64):
            length = 4 if kind == FIXED32 else 8
        else:
            raise ValueError(_MALFORMED)
        if length > self._size - self.at:
            raise ValueError(_MALFORMED)
        self.at += length
        return tag >> 3

    def fixed(self) -> int:
        data, at = self.data, self.start
        value = data[at + 3]
        return value << 24 | data[at + 2] << 16 | data[at + 1] << 8 | data[at]

    def payload(self) -> bytes:
        data = self.data  # In compiled code this is a pointer, which is far quicker to slice.
        return data[self.start : self.at]

    def _rest_of_varint(self, first_byte: int) -> int:
        value = first_byte & 0x7F
        for shift in range(7, 64, 7):
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value
        raise ValueError(_MALFORMED)
