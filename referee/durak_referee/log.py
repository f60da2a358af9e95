"""What a bot prints, cut to a fixed size."""

HEAD_BYTES = 16 * 1024
TAIL_BYTES = 48 * 1024


class Log:
    """Keeps the beginning and the end, where start-up trouble and crashes show."""

    def __init__(self) -> None:
        self.size = 0
        self._head = b""
        self._tail = b""

    def write(self, data: bytes) -> None:
        self.size += len(data)
        room = HEAD_BYTES - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-TAIL_BYTES:]

    def extend(self, other: "Log") -> None:
        size = self.size + other.size
        self.write(other._head + other._tail)
        self.size = size

    def text(self) -> str:
        cut = self.size - len(self._head) - len(self._tail)
        gap = f"\n[... {cut:,} bytes cut ...]\n".encode() if cut else b""
        return (self._head + gap + self._tail).decode(errors="replace")

    def end(self) -> str:
        return last_lines(self.text())


def last_lines(text: str) -> str:
    return "\n".join(text[-3000:].strip("\n").splitlines()[-20:])
