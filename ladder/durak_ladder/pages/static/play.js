// Runs a visitor's game: it sends moves, fetches the news, and shows frames at a readable pace.
"use strict";
{
  const BOTS_MOVE_MS = 550;
  const ONLOOKING_MS = 200; // Moves go faster once the visitor is out.
  const RETRY_MS = 2000;
  const frames = [];
  let news = JSON.parse(byId("news").textContent);
  let shown = 0;
  let resting = false;
  let hasReply = true; // A bot's move has been shown since the visitor last moved.

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()) + ".";

  const say = (text, isBad = false) => {
    byId("prompt").replaceChildren(...words(text, news.players));
    byId("prompt").className = isBad ? "bad" : "";
  };

  const draw = (before) => {
    const frame = frames[shown - 1];
    const losers = news.ending && shown === frames.length ? news.losers : null;
    hand.putDown();
    drawTable(news, frame, { eyes: news.seat, losers, before, onHand: hand.pickUp });
    byId("caption").replaceChildren(...words(frame.text, news.players));
    const list = byId("moves");
    list.append(...frames.slice(list.children.length, shown).map((next) => moveLine(next, news.players, "div")));
    list.scrollTop = list.scrollHeight;
    byId("give-up").hidden = Boolean(losers) || frame.out[news.seat];
    if (!before) byId("during").scrollIntoView({ block: "nearest" }); // A short screen may hide the buttons.
  };

  const showEnding = () => {
    const hasWon = frames.at(-1)?.out[news.seat] && !news.losers.includes(news.seat);
    if (shown && !byId("felt").querySelector(".loses")) draw(null);
    say(`${news.ending}.${hasWon ? " Well played!" : ""}`);
    byId("during").hidden = byId("give-up").hidden = true;
    byId("afterwards").hidden = false;
    byId("replay").hidden = !news.losers.length;
  };

  // A bot's reply to the visitor shows at once. What follows it comes one frame at a time.
  const catchUp = async () => {
    if (resting) return;
    while (shown < frames.length) {
      const before = frames[shown - 1];
      shown += 1;
      draw(before);
      if (before && !frames[shown - 1].settled) hasReply = before.to_move !== news.seat;
      const { to_move: next, out } = frames[shown - 1];
      if (hasReply && (shown < frames.length || (next !== news.seat && !news.ending))) {
        say(out[news.seat] ? "You are out. The others play on…" : "");
        resting = true;
        await sleep(out[news.seat] ? ONLOOKING_MS : BOTS_MOVE_MS);
        resting = false;
      }
    }
    if (news.ending) showEnding();
    else if (news.refused) say(sentence(news.refused), true);
    else if (news.prompt) say(news.prompt);
    else if (shown) say(`${news.players[frames.at(-1).to_move] ?? "The referee"} is thinking…`);
    hand.allow(news.legal);
  };

  let asking = null;
  // Goes on asking until the visitor is to move. A move that is sent twice counts once.
  const ask = async (path, fields) => {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    const body = fields && new URLSearchParams({ csrf: byId("afterwards").csrf.value, ...fields });
    try {
      const address = `${location.pathname}/${path}?seen=${frames.length}`;
      const response = await fetch(address, { method: body ? "POST" : "GET", body, signal });
      if (response.status >= 400 && response.status < 500) return location.reload(); // The reloaded page says why.
      news = await response.json();
    } catch {
      if (signal.aborted) return null;
      say("The arena does not answer. Trying again…", true);
      await sleep(RETRY_MS);
      return signal.aborted ? null : ask(path, fields);
    }
    addFrames(frames, news.frames);
    catchUp();
    return news.ending || news.legal.length ? null : ask("news");
  };

  const sendMove = (move) => {
    hand.allow([]);
    ask("move", { move });
  };

  const showHint = async () => {
    const hint = await fetch(`${location.pathname}/hint`).then((response) => response.json()).catch(() => ({}));
    if (byId("hint").disabled || hint.seen < frames.length) return; // The visitor has moved meanwhile.
    if (!hint.move) return say("There is no hint just now. Try again.", true);
    say(`The champion would ${["take", "pass"].includes(hint.move) ? "" : "play "}${hint.move}.`);
  };

  const hand = makeHand(sendMove, showHint);

  byId("give-up").addEventListener("click", () => {
    if (!confirm("Give up this game?")) return;
    hand.allow([]);
    ask("give-up", {});
  });

  addFrames(frames, news.frames);
  shown = Math.max(0, frames.length - 1);
  hasReply = false;
  if (shown) draw(null);
  catchUp();
  if (!news.ending && !news.legal.length) ask("news");
}
