//! Your bot. `proto/referee.proto` describes every field of a turn.

use crate::pb::{GameOver, MoveKind, Turn};

/// Returns an index into `turn.legal_moves`. Turns of many games come interleaved.
///
/// Plays the cheapest single card, saving trumps. With none to play, it takes or passes.
pub fn choose(turn: &Turn) -> usize {
    // card / 4 is the rank, and card % 4 is the suit.
    let trumps = turn.trump_card % 4;
    turn.legal_moves
        .iter()
        .enumerate()
        .filter(|(_, play)| play.kind() == MoveKind::Play && play.cards.len() == 1)
        .min_by_key(|(_, play)| (play.cards[0] % 4 == trumps, play.cards[0]))
        .map_or(turn.legal_moves.len() - 1, |(index, _)| index)
}

/// Called when a game ends. Forget that game here, or learn from it.
pub fn on_game_over(_over: &GameOver) {}
