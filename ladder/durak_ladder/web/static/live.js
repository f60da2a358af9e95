// Refreshes the element marked data-live="SECONDS" with what the server renders now.
"use strict";
{
  const FOCUSABLE = "a, button, [tabindex]";
  const region = document.querySelector("[data-live]");
  let shown = region?.innerHTML;

  const swapIn = (fresh) => {
    if (fresh.innerHTML === shown) return;
    shown = fresh.innerHTML;
    // Someone using the keyboard or a scrolled table keeps their place.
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

  const refresh = async () => {
    try {
      const response = document.hidden ? null : await fetch(region.dataset.source ?? location.href);
      if (response?.ok) {
        const page = new DOMParser().parseFromString(await response.text(), "text/html");
        const fresh = page.querySelector("[data-live]");
        if (!fresh) return location.reload(); // it has come to rest, or the visitor is signed out
        const deadline = page.querySelector("#deadline");
        if (deadline) document.querySelector("#deadline")?.replaceWith(deadline);
        region.dataset.live = fresh.dataset.live;
        swapIn(fresh);
      }
    } catch {
      // The server is restarting: keep what is shown, and try again.
    }
    return setTimeout(refresh, 1000 * region.dataset.live);
  };

  if (region) setTimeout(refresh, 1000 * region.dataset.live);
}
