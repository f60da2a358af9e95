"""Perfect play for two players and no stock, where no card is hidden."""

from durak_client.house.search.playouts import cheapest_first
from durak_rules import Card, Move, Position

WIN, DRAW = 1.0, 0.5
Hand = tuple[Card, ...]


class OutOfNodes(Exception):
    """The budget ended before the proof did."""


def best_moves(position: Position, budget: int) -> list[Move]:
    """One winning move, or else all that draw, or else all moves, for they all lose."""
    solver = _Solver(position.to_move, budget)
    moves = cheapest_first(position)
    for move in moves:
        if solver.secures(position, move, WIN):
            return [move]
    return [move for move in moves if solver.secures(position, move, DRAW)] or moves


class _Solver:
    """Asks yes-or-no questions, so that one good move or one refutation ends a branch."""

    def __init__(self, seat: int, budget: int) -> None:
        self.seat = seat
        self.nodes_left = budget
        self.answers: dict[tuple[float, int, Hand, Hand], bool] = {}

    def secures(self, position: Position, move: Move, goal: float) -> bool:
        """Whether, after `move`, the seat can score `goal` or more against any play."""
        if not self.nodes_left:
            raise OutOfNodes
        self.nodes_left -= 1
        position = position.copy()
        position.play(move)
        if position.outcome:
            return position.outcome.score(self.seat) >= goal
        if position.attacks:
            return self._search(position, goal)
        # Between bouts the hands and the lead are all that matters: two players cannot stall.
        attacker, defender = position.attacker, position.defender
        key = goal, attacker, position.hand(attacker), position.hand(defender)
        if key not in self.answers:
            self.answers[key] = self._search(position, goal)
        return self.answers[key]

    def _search(self, position: Position, goal: float) -> bool:
        wanted = position.to_move == self.seat  # the seat looks for a yes, its opponent for a no
        for move in cheapest_first(position):
            if self.secures(position, move, goal) == wanted:
                return wanted
        return not wanted
