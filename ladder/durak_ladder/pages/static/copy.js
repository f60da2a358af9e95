// Makes the button #copy put a token or a link on the clipboard.
"use strict";
{
  const [button, text] = ["#copy", "#token, #link"].map((selector) => document.querySelector(selector));
  const write = async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      return true;
    } catch {
      return document.execCommand("copy"); // Without TLS, a page has no `clipboard`.
    }
  };
  if (button) {
    if (text.href) text.textContent = text.href;
    button.hidden = false;
    button.addEventListener("click", async () => {
      getSelection().selectAllChildren(text);
      const told = (await write()) ? "Copied." : "It is selected: copy it from your browser’s menu.";
      document.getElementById("copied").textContent = told;
    });
  }
}
