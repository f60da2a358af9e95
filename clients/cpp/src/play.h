#pragma once

#include "referee.pb.h"

using Turn = durak_protocol::v1::Turn;

// Called on one thread, with the turns of many games interleaved. An exception resigns that game.
int ChooseMove(const Turn& turn);
