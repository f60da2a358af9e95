"""Solves endgames with two seats and no stock, where no card is hidden."""

from typing import NamedTuple

from durak_rules import bits
from durak_rules.bits import Mask
from durak_rules.cards import SUITS
from durak_rules.moves import MOVES, Move
from durak_rules.position import STALL_BOUTS, Position

WIN, DRAW, LOSS = 1.0, 0.5, 0.0
_MOST_NODES = 2**62  # This fits a C integer, and no search gets that far.


class OutOfNodes(Exception):
    """The budget ended before the proof did."""


class Solution(NamedTuple):
    """The score of the seat to move if both seats play perfectly, and the moves that get it."""

    score: float
    moves: tuple[Move, ...]
    """This is one winning move, or else all that draw, or else all moves, cheapest first."""


def solve(position: Position, budget: int = 1_000_000) -> Solution:
    """Solves an endgame of two seats with no stock, trying at most `budget` moves in all.

    >>> from durak_rules import DECK, Position
    >>> position = Position(DECK)
    >>> while position.stock:
    ...     position.play(position.legal_moves[0])
    >>> position.to_move, position.hand(0)
    (0, (KH, KS, AC, AD, AH, AS))
    >>> solve(position)
    Solution(score=1.0, moves=(KH,))
    >>> solve(position, budget=3)
    Traceback (most recent call last):
    durak_rules.solver.OutOfNodes: the budget ended before the endgame was solved
    """
    _check_endgame(position)
    if budget < 0:
        raise ValueError(f"a budget is 0 nodes or more, not {budget}")
    # A subclass's rules might never end, and overflow C's stack.
    position = Position.copy(position)
    solver = _Solver(position, int(min(budget, _MOST_NODES)))
    moves = _cheapest_first(position)
    for move in moves:
        if solver.secures(position, move, WIN):
            return Solution(WIN, (move,))
    drawing = tuple([move for move in moves if solver.secures(position, move, DRAW)])
    return Solution(DRAW, drawing) if drawing else Solution(LOSS, tuple(moves))


def is_endgame(position: Position) -> bool:
    return not position.outcome and not position.stock_size and _playing(position) == 2


class Prover:
    """Solves several positions of one game within one budget, and reuses its earlier proofs."""

    def __init__(self, budget: int) -> None:
        self.nodes_left = min(budget, _MOST_NODES)
        self.solvers: dict[int, _Solver] = {}

    def better_than(self, score: float, position: Position) -> tuple[float, Move] | None:
        """Returns the best score of the seat to move and a move for it, if that beats `score`."""
        if position.to_move not in self.solvers:
            self.solvers[position.to_move] = _Solver(position, 0)
        solver = self.solvers[position.to_move]
        solver.nodes_left = self.nodes_left
        moves = _cheapest_first(position)
        try:
            for goal in (WIN, DRAW):
                for move in moves if goal > score else ():
                    if solver.secures(position, move, goal):
                        return goal, move
        finally:
            self.nodes_left = solver.nodes_left
        return None


def _cheapest_first(position: Position) -> list[Move]:
    order = _ORDERS[position.trump_card.suit]
    return sorted(position.legal_moves, key=lambda move: order[move.index])


def _playing(position: Position) -> int:
    return sum(not position.is_out(seat) for seat in range(position.seats))


def _check_endgame(position: Position) -> None:
    if not isinstance(position, Position):
        raise TypeError(f"solve takes a Position, such as turn.sample(), not {type(position)}")
    if position.outcome:
        raise ValueError("the game is over: its outcome has the scores")
    if position.stock_size:
        raise ValueError(f"an endgame has no stock, and this one's size is {position.stock_size}")
    if (playing := _playing(position)) != 2:
        raise ValueError(f"an endgame has two seats left, and this one has {playing}")


def _move_order(trump: str) -> bytes:
    """Returns a priority for each move's index. Cheap moves go first, as they are often good.

    The order decides which winning move is found and at what cost, and so how `search` plays.
    """

    def cost(move: Move) -> tuple[int, int, int]:
        if not move.cards:
            return 2, 0, 0
        return trump in [card.suit for card in move.cards], move.cards[0].rank, -len(move.cards)

    priority_of = {move: priority for priority, move in enumerate(sorted(MOVES, key=cost))}
    return bytes([priority_of[move] for move in MOVES])


_ORDERS = {trump: _move_order(trump) for trump in SUITS}


class _Solver:
    """Asks yes-or-no questions, so that one good move or one refutation ends a branch."""

    def __init__(self, position: Position, budget: int) -> None:
        self.seat = position.to_move
        self.order = _ORDERS[position.trump_card.suit]
        self.nodes_left = budget
        self.answers: dict[tuple[bool, int, Mask, Mask, int], bool] = {}

    def secures(self, position: Position, move: Move, goal: float) -> bool:
        """Returns whether, after `move`, the seat can score `goal` or more against any play."""
        if not self.nodes_left:
            raise OutOfNodes("the budget ended before the endgame was solved")
        self.nodes_left -= 1
        position = position.copy()
        position.play(move)
        if position.outcome is not None:
            # `score` is never compiled, so this is also where Ctrl-C and other threads get in.
            return position.outcome.score(self.seat) >= goal
        if position.attacks:
            return self._search(position, goal)
        leading = position.hand_mask(position.attacker)
        defending = position.hand_mask(position.defender)
        # Each idle bout costs the attacker a card, so a game can stall only if that hand has more
        # cards than there are bouts to go. No dealt game gets there, but a made-up position can.
        may_stall = bits.count(leading) > STALL_BOUTS - position.idle_bouts
        idle_bouts = position.idle_bouts if may_stall else 0
        key = goal > DRAW, position.attacker, leading, defending, idle_bouts
        answer = self.answers.get(key)
        if answer is None:
            answer = self.answers[key] = self._search(position, goal)
        return answer

    def _search(self, position: Position, goal: float) -> bool:
        wanted = position.to_move == self.seat  # The seat looks for a yes, and its rival for a no.
        tried = -1
        for _ in range(len(position.legal_moves)):
            move = self._next_move(position.legal_moves, tried)
            if self.secures(position, move, goal) == wanted:
                return wanted
            tried = self.order[move.index]
        return not wanted

    def _next_move(self, moves: tuple[Move, ...], tried: int) -> Move:
        """Returns the next move after the priority `tried`. Most branches end too soon to sort."""
        first, first_priority = moves[0], 256
        for move in moves:
            priority = self.order[move.index]
            if tried < priority < first_priority:
                first, first_priority = move, priority
        return first
