// Runs a visitor's game: it sends moves, fetches the news, and shows frames at a readable pace.
"use strict";
{
  const [BOTS_MOVE_MS, BOUTS_END_MS] = [550, 900];
  const ONLOOKING_MS = 200; // Moves go faster once the visitor is out.
  const DOUBLE_CLICK_MS = 600;
  const [LOOK_MS, RETRY_MS, PATIENCE_MS] = [1000, 2000, 6000];
  const TITLE = document.title;
  const news = JSON.parse(byId("news").textContent);
  const frames = addFrames([], news.frames);
  let shown = Math.max(0, frames.length - 1);
  let isResting = false;
  let movedAt = 0; // The clock starts with the click that led to this page.
  let offering = null;

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const sentence = (text) => text.replace(/^./, (first) => first.toUpperCase()) + ".";

  const say = (text, isBad = false) => {
    byId("prompt").replaceChildren(...words(text, news.players));
    byId("prompt").className = isBad ? "bad" : "";
  };

  const warn = (seconds) => {
    byId("hurry").hidden = seconds == null;
    byId("seconds").textContent = seconds;
    document.title = seconds == null ? TITLE : `Move within ${seconds} s! ${TITLE}`;
  };

  const draw = (before) => {
    const frame = frames[shown - 1];
    const losers = news.ending && shown === frames.length ? news.losers : null;
    hand.keepingFocus(() => drawTable(news, frame, { eyes: news.seat, losers, before, holder: hand.holder }));
    byId("caption").replaceChildren(...words(frame.text, news.players));
    const list = byId("moves");
    list.append(...frames.slice(list.children.length, shown).map((next) => moveLine(next, news.players, "div")));
    list.scrollTop = list.scrollHeight;
    byId("give-up").hidden = Boolean(losers) || frame.out[news.seat];
    if (!before) showStage(byId("during"));
  };

  const offerRematch = () => {
    byId("during").hidden = byId("give-up").hidden = true;
    byId("afterwards").hidden = false;
    byId("replay").hidden = byId("sharing").hidden = !news.losers.length;
  };

  const withdrawOffer = () => {
    clearTimeout(offering);
    hand.allow([]);
  };

  // A bot may answer between the two clicks of a double click, and the second would then hit
  // another card or button. So whatever can be pressed appears only when that time is over.
  const offer = () => {
    clearTimeout(offering);
    const wait = movedAt + DOUBLE_CLICK_MS - performance.now();
    offering = setTimeout(() => (news.ending ? offerRematch() : hand.allow(news.legal)), wait);
  };

  const sayWhatIsNext = () => {
    const hasWon = frames.at(-1)?.out[news.seat] && news.losers.length && !news.losers.includes(news.seat);
    if (news.ending) say(`${news.ending}.${hasWon ? " Well played!" : ""}`);
    else if (news.refused) say(sentence(news.refused), true);
    else if (news.prompt) say(news.prompt);
    else if (shown) say(`${news.players[frames.at(-1).to_move] ?? "The referee"} is thinking…`);
  };

  // Returns how long a frame stays at least. A bot's reply to the visitor's move shows at once.
  const restAfter = (frame, before) => {
    const isLast = shown === frames.length && (frame.to_move === news.seat || news.ending);
    const isOwn = !frame.settled && before?.to_move === news.seat;
    const isAboutToBeSwept = frame.played && frame.to_move < 0;
    if (isLast || (isOwn && !isAboutToBeSwept)) return 0;
    if (frame.out[news.seat]) return ONLOOKING_MS;
    return frame.settled ? BOUTS_END_MS : BOTS_MOVE_MS;
  };

  const catchUp = async () => {
    if (isResting) return;
    while (shown < frames.length) {
      const [before, frame] = [frames[shown - 1], frames[shown]];
      shown += 1;
      const rest = restAfter(frame, before);
      withdrawOffer();
      if (rest || shown === frames.length) draw(byId("near").firstChild ? before : null);
      if (!rest) continue;
      say(frame.out[news.seat] ? "You are out. The others play on…" : "");
      isResting = true;
      await sleep(rest);
      isResting = false;
    }
    if (news.ending) withdrawOffer();
    if (news.ending && shown && !byId("felt").querySelector(".loses")) draw(null);
    sayWhatIsNext();
    offer();
  };

  // Returns the server's answer, or null if it is away, hangs or fails.
  const request = async (path, fields, signal) => {
    const body = fields && new URLSearchParams({ csrf: byId("afterwards").csrf.value, ...fields });
    const either = AbortSignal.any([AbortSignal.timeout(PATIENCE_MS), ...(signal ? [signal] : [])]);
    try {
      const address = `${location.pathname}/${path}?seen=${frames.length}`;
      const response = await fetch(address, { method: body ? "POST" : "GET", body, signal: either });
      if ([403, 404].includes(response.status)) location.reload(); // The reloaded page says why.
      return response.ok ? await response.json() : null;
    } catch {
      return null;
    }
  };

  // Sends a request until it is answered, as a move that arrives twice counts once. Then it goes on
  // asking for news, even on the visitor's turn: another tab may move, or the server may restart.
  let asking = null;
  const ask = async (path, fields) => {
    asking?.abort();
    const { signal } = (asking = new AbortController());
    for (let hasFailed = false; !signal.aborted && !news.ending; ) {
      const fresh = await request(path, fields, signal);
      if (signal.aborted) return;
      warn(fresh?.last_seconds);
      if (!fresh) {
        say("The arena does not answer. Trying again…", true);
        hasFailed = true;
        await sleep(RETRY_MS);
        continue;
      }
      const wasMovedElsewhere = fresh.refused || (!fields && news.legal.length);
      addFrames(frames, fresh.frames);
      if (wasMovedElsewhere && fresh.frames.length) shown = frames.length - 1;
      Object.assign(news, fresh);
      if (fields || hasFailed || fresh.frames.length || news.ending) catchUp();
      [path, fields, hasFailed] = ["news", null, false];
      if (news.legal.length) await sleep(LOOK_MS);
    }
  };

  const send = (path, fields, isFinal) => {
    if (isFinal) {
      movedAt = performance.now();
      withdrawOffer();
    }
    ask(path, fields);
  };

  const showHint = async () => {
    const hint = await request("hint");
    if (byId("hint").disabled || hint?.seen < frames.length) return; // The visitor has moved meanwhile.
    if (!hint?.move) return say("There is no hint just now. Try again.", true);
    say(`The champion would ${["take", "pass"].includes(hint.move) ? "" : "play "}${hint.move}.`);
  };

  const hand = makeHand({
    onMove: (move) => send("move", { move }, news.legal.includes(move)),
    onLift: (cards) => say(cards.length ? `Press Lead to play ${cards.join(" ")}, or add another of that rank.` : news.prompt),
    onHint: showHint,
  });

  byId("give-up").addEventListener("click", () => {
    if (!confirm("Give up this game?")) return;
    say("Giving up…");
    send("give-up", {}, true);
  });

  warn(news.last_seconds);
  catchUp();
  ask("news");
}
