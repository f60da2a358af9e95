// Uncovers a final's places from last to first, at #reveal. It runs before the page is drawn, so
// that an audience gets no glimpse of the winner.
"use strict";
{
  const root = document.documentElement;
  const byId = (id) => document.getElementById(id);
  const follow = () => root.classList.toggle("revealing", location.hash === "#reveal");
  root.classList.add("scripted");
  follow();

  document.addEventListener("DOMContentLoaded", () => {
    // Teams with the same range of ranks come out together.
    const steps = [];
    for (const row of [...document.querySelectorAll("#places [data-place]")].reverse()) {
      if (steps.at(-1)?.[0].dataset.place === row.dataset.place) steps.at(-1).push(row);
      else steps.push([row]);
    }
    const beforePrizes = steps.findIndex(([row]) => row.classList.contains("prize"));
    let out = 0;

    const show = (count) => {
      if (count > steps.length) return location.assign("#main");
      out = Math.max(0, count);
      steps.forEach((rows, step) => {
        for (const row of rows) {
          row.classList.toggle("out", step < out);
          row.classList.toggle("latest", step === out - 1);
        }
      });
      const latest = steps[out - 1] ?? [];
      byId("reveal-said").textContent = latest.map((row) => row.innerText).join(". ");
      byId("reveal-next").textContent = out < steps.length ? "Next place" : "Show the whole page";
      byId("reveal-skip").hidden = out >= beforePrizes;
      (latest[0] ?? steps[0]?.[0])?.scrollIntoView({ block: "center" });
    };

    const KEYS = { " ": 1, ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Escape: Infinity };
    document.addEventListener("keydown", (event) => {
      if (!root.classList.contains("revealing") || !(event.key in KEYS)) return;
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (event.key === " " && event.target.matches("button")) return;
      event.preventDefault();
      show(out + KEYS[event.key]);
    });
    byId("reveal-next").addEventListener("click", () => show(out + 1));
    byId("reveal-skip").addEventListener("click", () => {
      show(beforePrizes);
      byId("reveal-next").focus({ preventScroll: true });
    });
    addEventListener("hashchange", () => follow() && show(0));
    if (follow()) show(0);
  });
}
