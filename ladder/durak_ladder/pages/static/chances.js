// Draws each seat's chance of not losing into #chances, and its chance at `step` into #legend.
// With a `seat`, only that seat's own chances show, as a rival's would tell how good the hidden hand is.
"use strict";
const percent = (score) => `${Math.round(100 * score)}%`;
const stepOf = (game, move) => game.frames.findIndex((frame) => frame.move === move);

const drawChances = (game, step, { seat = null, mistakes = [], hidesFuture = seat !== null }) => {
  const across = (at) => (100 * at) / Math.max(1, game.frames.length - 1);
  const isShown = (at) => !hidesFuture || at <= step;
  const players = seat === null ? [...game.players.keys()] : [seat];
  const points = (seat === null ? game.analysis.chances : game.analysis.own[seat])
    .map((point) => ({ ...point, at: game.frames.findLastIndex((frame) => frame.move === point.move) }))
    .filter(({ at }) => isShown(at));
  const height = (player, at) => {
    const known = points.filter(({ scores }) => player in scores);
    const left = known.findLast((point) => point.at <= at) ?? known[0];
    const right = known.find((point) => point.at > at) ?? left;
    const share = right === left ? 0 : (at - left.at) / (right.at - left.at);
    return 100 - 100 * (left.scores[player] + share * (right.scores[player] - left.scores[player]));
  };
  // A line breaks off at a point without an estimate.
  const lines = players.map((player) => {
    const stroke = ({ at, scores }, index) =>
      player in scores ? `${points[index - 1]?.scores[player] >= 0 ? "L" : "M"}${across(at)},${100 - 100 * scores[player]}` : "";
    return shape("path", { class: `seat-${player}`, d: points.map(stroke).join("") });
  });
  const dots = mistakes
    .map((mistake) => [mistake.seat, stepOf(game, mistake.move)])
    .filter(([, at]) => isShown(at))
    .map(([player, at]) => shape("circle", { class: `seat-${player}`, cx: `${across(at)}%`, cy: `${height(player, at)}%`, r: 4 }));
  const solved = points.filter((point) => point.proven).map(({ at }) => across(at));
  const [from, to] = [solved[0] ?? 0, solved.at(-1) ?? 0];
  byId("chances").replaceChildren(
    shape("rect", { x: `${from}%`, width: `${to - from}%`, height: "100%" }),
    ...[0, 50, 100].flatMap((y) => [
      shape("line", { x2: "100%", y1: `${y}%`, y2: `${y}%` }),
      shape("text", { x: -6, y: `${y}%` }, `${100 - y}%`),
    ]),
    shape("line", { class: "now", x1: `${across(step)}%`, x2: `${across(step)}%`, y2: "100%" }),
    shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines),
    ...dots,
  );
  const now = points.findLast(({ at }) => at <= step);
  const key = (player) => {
    const chance = element("b", "", now?.scores[player] >= 0 ? percent(now.scores[player]) : "–");
    return element("li", `seat-${player}`, element("bdi", "name", game.players[player]), chance);
  };
  byId("legend").replaceChildren(...players.map(key));
};
