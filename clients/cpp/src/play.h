#pragma once

#include <string_view>

#include "referee.pb.h"

using GameOver = durak_protocol::v1::GameOver;
using Turn = durak_protocol::v1::Turn;

// Called on one thread, with the turns of many games interleaved. An exception resigns that game.
// The next call overwrites the turn, so copy what you keep.
int ChooseMove(const Turn& turn);

// Called on the same thread. An exception is printed, and play goes on.
void OnGameOver(const GameOver& over);

// Call it in ChooseMove. Up to 200 bytes are shown beside the move in a replay.
void Note(std::string_view text);
