// Switches between the light and dark themes. The system chooses until the visitor has done so.
"use strict";
{
  const root = document.documentElement;
  const remember = (action) => {
    try {
      return action(localStorage);
    } catch {
      return null; // Storage may be turned off, as it is for some local files.
    }
  };
  const saved = remember((storage) => storage.getItem("theme"));
  if (saved) root.dataset.theme = saved;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark;
    root.dataset.theme = isDark ? "light" : "dark";
    remember((storage) => storage.setItem("theme", root.dataset.theme));
  });
}
