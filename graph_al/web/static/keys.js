// Adds keyboard shortcuts, and saves answers without leaving the page, so that a failure loses nothing.
// The pages work without this script.
"use strict";

const TIMEOUT_MS = 30_000;
const select = (selector) => document.querySelector(selector);
const choices = () => [...document.querySelectorAll(".choice")];
let isSaving = false;

function showFilter() {
  select(".filter")?.removeAttribute("hidden");
}

// Posts the form and shows the next node. Returns an error message, or "" on success.
async function save(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const response = await fetch(form.action, { method: "POST", body, signal: AbortSignal.timeout(TIMEOUT_MS) });
  const text = await response.text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!response.ok) {
    // The server redirects only once the answer is on its disk.
    const outcome = response.redirected ? "Saved, but the next page failed." : "Not saved.";
    return `${outcome} ${page.querySelector("[data-error]")?.textContent ?? text.slice(0, 200)}`;
  }
  select("main").replaceWith(page.querySelector("main"));
  history.replaceState(null, "", response.url);
  showFilter();
  select("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  select("#announcer").textContent = `${select("[data-saved]")?.textContent ?? ""} ${select("h1").textContent}`;
  return "";
}

document.addEventListener("submit", async (event) => {
  if (!event.target.matches("[data-reply]")) return;
  event.preventDefault();
  if (isSaving) return;
  isSaving = true;
  event.target.setAttribute("aria-busy", "true");
  select("#problem").textContent = await save(event.target, event.submitter).catch(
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
  const query = target.value.trim().toLowerCase();
  for (const choice of choices()) choice.hidden = !classNameOf(choice).includes(query);
});

function classNameOf(choice) {
  return choice.querySelector("span").textContent.toLowerCase();
}

function handleKeyInField(event) {
  const field = event.target;
  const leavesField = event.key === "Escape" || (event.key === "Enter" && field.matches("[data-note]"));
  if (leavesField) {
    select("main").focus({ preventScroll: true });
  } else if (event.key === "Enter" && field.matches("[data-filter]")) {
    const shown = choices().filter((choice) => !choice.hidden);
    const query = field.value.trim().toLowerCase();
    if (query) (shown.find((choice) => classNameOf(choice) === query) ?? shown[0])?.click();
    field.select();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input:not([type=checkbox]), select")) return handleKeyInField(event);
  if (event.key === "Enter" && event.target.matches("a, button, summary, details input")) return;
  const selector = event.key === "Enter" ? "[data-default]" : `[data-key="${CSS.escape(event.key.toLowerCase())}"]`;
  const control = select(selector);
  if (!control) return;
  event.preventDefault();
  if (event.repeat || isSaving) return; // a key that is held must not answer node after node
  if (control.matches("input:not([type=checkbox])")) control.focus();
  else control.click();
});

showFilter();
