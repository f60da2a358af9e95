#pragma once

#include "referee.pb.h"

using Turn = durak_protocol::v1::Turn;

// Called on one thread, with the turns of many games interleaved. An exception resigns that game.
// The next call overwrites the turn, so copy what you keep.
int ChooseMove(const Turn& turn);
