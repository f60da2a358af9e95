// Hands the referee's turns to `choose`, and its moves to the referee.

import { setImmediate } from "node:timers/promises";
import { inspect, isDeepStrictEqual } from "node:util";

import { credentials, status, type StatusObject } from "@grpc/grpc-js";

import {
  type Answer,
  type GameOver,
  type PlayResponse,
  RefereeServiceClient,
  type Turn,
} from "../gen/referee";
import { choose, onGameOver } from "./bot";
import { cut, takeNote } from "./note";

const REVISION = 1;
const RULES = "podkidnoy";
const TABLES = 1024;
// The clock gains time only when answers arrive, so a slow batch is answered in parts.
const REPLY_EVERY_MS = 20;
// With this limit, a resignation at every table still fits in one message.
const MOST_REASON_BYTES = 1900;

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

/** Prints the trace and returns its start. */
function report(error: unknown): string {
  const trace = inspect(error);
  console.error(trace);
  return cut(trace, MOST_REASON_BYTES);
}

function answer(turn: Turn): Answer {
  const turnId = turn.id;
  // This is a copy, since `choose` may sort or shorten the turn's own list.
  const legal = turn.legalMoves.slice();
  try {
    const move = choose(turn);
    let moveIndex = legal.indexOf(move);
    if (moveIndex < 0) {
      moveIndex = legal.findIndex((other) => isDeepStrictEqual(other, move));
    }
    if (moveIndex < 0) {
      throw new Error(`${inspect(move)} is not one of turn.legalMoves`);
    }
    return { turnId, moveIndex, note: takeNote() };
  } catch (error) {
    return { turnId, resign: report(error), note: takeNote() };
  }
}

/** Tells the bot that a game is over. An exception is printed, and play goes on. */
function reportGameOver(over: GameOver): void {
  try {
    onGameOver(over);
  } catch (error) {
    report(error);
  }
}

function play(target: string, seatToken: string): void {
  const client = new RefereeServiceClient(
    target,
    credentials.createInsecure(),
    {
      // The referee is on this machine, whatever proxy the environment names.
      "grpc.enable_http_proxy": 0,
      "grpc.enable_retries": 0,
    },
  );
  const stream = client.play();
  const waiting: Turn[] = [];
  let thinking = false;

  async function think(): Promise<void> {
    thinking = true;
    while (waiting.length > 0) {
      const answers: Answer[] = [];
      const due = performance.now() + REPLY_EVERY_MS;
      for (const turn of waiting) {
        answers.push(answer(turn));
        if (performance.now() > due) break;
      }
      waiting.splice(0, answers.length);
      // `choose` blocks the event loop, so the reply must leave before its next call.
      await new Promise((sent) => stream.write({ reply: { answers } }, sent));
      await setImmediate();
    }
    thinking = false;
  }

  stream.on("data", ({ welcome, batch }: PlayResponse) => {
    if (welcome && welcome.rules !== RULES) {
      fail(
        `The referee plays by the rules ${inspect(welcome.rules)}, and this bot knows only '${RULES}'.\n` +
          "Use a referee that plays those, or start from a newer kit with `durak new`.",
      );
    }
    batch?.gamesOver.forEach(reportGameOver);
    if (batch) waiting.push(...batch.turns);
    if (!thinking) void think();
  });
  stream.on("error", (error: Error) => {
    // An error with a gRPC code is also the stream's status.
    if (!("details" in error)) fail(`The stream broke: ${error.message}`);
  });
  stream.on("status", ({ code, details }: StatusObject) => {
    if (code === status.OK) process.exit(0);
    if (code === status.UNAVAILABLE) {
      fail(`No referee answers at ${target}. Is it still running?`);
    }
    fail(`The referee ended the stream (${status[code]}): ${details}`);
  });
  stream.write({ hello: { seatToken, revision: REVISION, tables: TABLES } });
}

const target = process.env.DURAK_REFEREE?.trim();
const token = process.env.DURAK_SEAT_TOKEN?.trim();
if (!target || !token) {
  fail(
    "This is a Durak bot, and DURAK_REFEREE and DURAK_SEAT_TOKEN are not both set.\n" +
      "Let the arena start it, in the bot's folder:  durak match . greedy\n" +
      "or run `durak referee`, which prints the two variables.",
  );
}
play(target, token);
