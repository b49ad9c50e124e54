// Keys for the buttons, and saving without leaving the page, so that a failure loses nothing.
// The pages work without this script.
"use strict";

const PATIENCE = 30_000; // milliseconds
const one = (selector) => document.querySelector(selector);
const choices = () => [...document.querySelectorAll(".choice")];
let isSaving = false;

function prepare() {
  one(".filter")?.removeAttribute("hidden");
}

async function save(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(PATIENCE) });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) {
    // The server redirects only once the answer is on its disk.
    const outcome = response.redirected ? "Saved, but the next page failed." : "Not saved.";
    return `${outcome} ${page.querySelector("[data-error]")?.textContent ?? text.slice(0, 200)}`;
  }
  one("main").replaceWith(page.querySelector("main"));
  history.replaceState(null, "", response.url);
  prepare();
  one("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  one("#announcer").textContent = `${one("[data-saved]")?.textContent ?? ""} ${one("h1").textContent}`;
  return "";
}

document.addEventListener("submit", async (event) => {
  if (!event.target.matches("[data-reply]")) return;
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  event.target.setAttribute("aria-busy", "true");
  one("#problem").textContent = await save(event.target, event.submitter).catch(
    () => "Not saved, as far as this page can tell: the server did not answer. Answer again; it will not count twice.",
  );
  event.target.removeAttribute("aria-busy");
  isSaving = false;
});

// The second click of a double click would land on the next node.
document.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-reply] button")) event.preventDefault();
});

document.addEventListener("input", ({ target }) => {
  if (!target.matches("[data-filter]")) return;
  const wanted = target.value.trim().toLowerCase();
  for (const choice of choices()) choice.hidden = !nameOf(choice).includes(wanted);
});

function nameOf(choice) {
  return choice.querySelector("span").textContent.toLowerCase();
}

function inField(event) {
  const field = event.target;
  const leaves = event.key === "Escape" || (event.key === "Enter" && field.matches("[data-note]"));
  if (leaves) {
    one("main").focus({ preventScroll: true });
  } else if (event.key === "Enter" && field.matches("[data-filter]")) {
    const shown = choices().filter((choice) => !choice.hidden);
    const wanted = field.value.trim().toLowerCase();
    if (wanted) (shown.find((choice) => nameOf(choice) === wanted) ?? shown[0])?.click();
    field.select();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox]), select")) return inField(event);
  if (event.key === "Enter" && event.target.matches("a, button, summary, details input")) return;
  const selector = event.key === "Enter" ? "[data-default]" : `[data-key="${CSS.escape(event.key.toLowerCase())}"]`;
  const control = one(selector);
  if (!control) return;
  event.preventDefault();
  if (event.repeat || isSaving) return; // a key that is held must not answer node after node
  if (control.matches("input:not([type=checkbox])")) control.focus();
  else control.click();
});

prepare();
