// Refreshes the element marked data-live="SECONDS" with what the server renders now.
// While that fails, #stale says since when, and whatever is marked .while-live is hidden.
"use strict";
{
  const FOCUSABLE = "a, button, [tabindex]";
  const PATIENCE_MS = 15_000;
  const sign = document.querySelector("#stale");
  const region = document.querySelector("[data-live]");
  let shown = region?.innerHTML;
  let shownAt = new Date();
  let timer = null; // It is null during a refresh.

  const swapIn = (fresh) => {
    if (fresh.innerHTML === shown) return;
    shown = fresh.innerHTML;
    // Someone using the keyboard or a scrolled table keeps their focus and position.
    const focused = region.contains(document.activeElement) && document.activeElement;
    const scrolled = region.querySelector(".scroll")?.scrollLeft;
    const before = [...region.querySelectorAll(FOCUSABLE)];
    region.replaceChildren(...fresh.childNodes);
    region.querySelector(".scroll")?.scrollTo(scrolled, 0);
    if (focused) {
      const after = [...region.querySelectorAll(FOCUSABLE)];
      const twin = after.find((element) => element.outerHTML === focused.outerHTML);
      (twin ?? after[before.indexOf(focused)])?.focus({ preventScroll: true });
    }
  };

  const markStale = () => {
    if (sign.firstChild) return; // A screen reader would read a new sign out again.
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const when = shownAt.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long" });
    sign.appendChild(make("p", { className: "notice" })).append(
      make("b", { textContent: "Out of date." }),
      " The server last answered on ",
      make("time", { dateTime: shownAt.toISOString(), textContent: when }),
      ". This page catches up when it is back.",
    );
  };

  // Returns null if the server is away, hangs or fails, or if a proxy answers instead.
  const fetchPage = async () => {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const response = await fetch(region.dataset.source ?? location.href, { signal });
      if (response.status >= 500 || response.status === 429) return null;
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      return page.querySelector("#stale") ? page : null;
    } catch {
      return null;
    }
  };

  const refresh = async () => {
    timer = null;
    const page = await fetchPage();
    const fresh = page?.querySelector("[data-live]");
    if (fresh) {
      const deadline = page.querySelector("#deadline");
      if (deadline) document.querySelector("#deadline")?.replaceWith(deadline);
      region.dataset.live = fresh.dataset.live;
      swapIn(fresh);
      shownAt = new Date();
      sign.replaceChildren();
    } else if (page) {
      // The page is no longer live, or is gone, or the visitor is signed out.
      // Where the page has a source, go there, as a reload could post a form again.
      return region.dataset.source ? location.replace(region.dataset.source) : location.reload();
    } else {
      markStale();
    }
    return refreshLater();
  };

  const refreshLater = () => {
    timer = setTimeout(() => document.hidden || refresh(), 1000 * region.dataset.live);
  };

  if (region) {
    refreshLater();
    document.addEventListener("visibilitychange", () => {
      if (document.hidden || timer === null) return;
      clearTimeout(timer);
      refresh();
    });
  }
}
