"""From the protocol's messages to objects of the rules library."""

from collections.abc import Iterable

from durak_protocol.v1 import referee_pb2 as pb
from durak_rules import MOVES, PASS, TAKE, Card, End, Event, EventKind, Move, Outcome, View
from durak_rules.cards import CARD_BY_NUMBER, mask_of
from durak_rules.events import EVENTS
from durak_rules.view import LowestTrump

_PLAYS: dict[tuple[int, ...], Move] = {move.cards: move for move in MOVES if move.cards}
_EVENT_KINDS = {pb.EventKind.Value(f"EVENT_KIND_{kind.name}"): kind for kind in EventKind}
_EVENTS = {(e.kind, e.seat, e.move, e.count, e.card): e for e in EVENTS}
_ENDS = {pb.End.Value(f"END_{end.name}"): end for end in End}


def cards(numbers: Iterable[int]) -> tuple[Card, ...]:
    return tuple(map(CARD_BY_NUMBER.__getitem__, numbers))


def move(message: pb.Move) -> Move:
    if message.kind == pb.MOVE_KIND_PLAY:
        return _PLAYS[tuple(message.cards)]
    return TAKE if message.kind == pb.MOVE_KIND_TAKE else PASS


def moves(messages: Iterable[pb.Move]) -> tuple[Move, ...]:
    return tuple(map(move, messages))


def events(messages: Iterable[pb.Event]) -> list[Event]:
    return [
        _EVENTS[
            _EVENT_KINDS[event.kind],
            event.seat,
            move(event.move) if event.kind == pb.EVENT_KIND_MOVED else None,
            event.count,
            CARD_BY_NUMBER.get(event.card),
        ]
        for event in messages
        if event.kind in _EVENT_KINDS
    ]


def outcome(message: pb.GameOver) -> Outcome:
    return Outcome(_ENDS[message.end], tuple(message.losers))


def view(turn: pb.Turn, legal_moves: tuple[Move, ...]) -> View:
    players, lowest = list(turn.players), turn.lowest_trump
    return View(
        seat=turn.seat,
        to_move=turn.seat,
        legal_moves=legal_moves,
        hand_mask=mask_of(turn.hand),
        trump_card=CARD_BY_NUMBER[turn.trump_card],
        lowest_trump=LowestTrump(lowest.seat, CARD_BY_NUMBER[lowest.card]) if lowest.card else None,
        stock_size=turn.stock_size,
        discard_mask=mask_of(turn.discard),
        bout=turn.bout,
        idle_bouts=turn.idle_bouts,
        attacker=turn.attacker,
        defender=turn.defender,
        limit=turn.limit,
        attacks=cards(turn.attacks),
        defences=cards(turn.defences),
        taken=turn.taken,
        passed_mask=sum(player.passed << seat for seat, player in enumerate(players)),
        out_mask=sum(player.out << seat for seat, player in enumerate(players)),
        hand_sizes=tuple(player.hand_size for player in players),
        known_masks=tuple(mask_of(player.known_cards) for player in players),
        dealt_counts=tuple(player.dealt_count for player in players),
        events=events(turn.events),
    )
