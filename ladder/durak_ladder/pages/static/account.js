// Adds conveniences to the authors' and the staff's pages, all of which also work without this script.
"use strict";
{
  // A page with a refusal is the answer to a form. Going back or reloading must not send the form again.
  if (document.querySelector('[role="alert"]')) {
    const back = document.querySelector('[name="back"]')?.value;
    const home = location.pathname.match(/^\/staff(\/teams\/\d+)?/)?.[0] ?? "/me";
    history.replaceState(null, "", back || (document.querySelector("form.challenge")?.action ?? home));
  }

  const form = document.querySelector("form.upload:not(#roster)");
  if (form) {
    const { file, bot, name } = form.elements;
    const mine = (wanted) => [...bot.options].find(({ value }) => value.toLowerCase() === wanted.toLowerCase());
    let isChosen = false;
    if (bot) {
      bot.addEventListener("change", () => {
        isChosen = true;
        if (bot.value) name.value = "";
      });
      name.addEventListener("input", () => {
        isChosen = true;
        bot.value = mine(name.value.trim())?.value ?? "";
      });
      file.addEventListener("change", () => {
        const stem = file.files[0]?.name.replace(/(\.tar)?\.\w+$/i, "");
        // If another owner has the name "bot", then Ann's bot.py is called "bot-ann".
        const namesake = stem && (mine(stem) ?? [...bot.options].find(({ value }) => value.startsWith(`${stem}-`)));
        if (namesake && !isChosen && !name.value) bot.value = namesake.value;
      });
    }
    // The server refuses some uploads before it reads them, and then takes these fields from the address.
    form.addEventListener("submit", () => {
      form.action = `/me/upload?${new URLSearchParams({ name: name.value, ...(bot && { bot: bot.value }) })}`;
    });
  }
}
