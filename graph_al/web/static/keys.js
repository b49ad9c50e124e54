// Adds the keyboard shortcuts. A key presses the control whose `data-key` it is.

import { isBusy, matchingChoices, select } from "./page.js";

const TEXT_FIELD = "input:not([type=checkbox]), select";
const findControl = (key) => select(key === "Enter" ? "[data-default]" : `[data-key="${CSS.escape(key)}"]`);

// Returns the shortcut that a key stands for. A Latin letter or a digit counts as what it types.
// Where a layout types something else, as Cyrillic letters and French digits do, its place counts.
function shortcutOf({ key, code, shiftKey }) {
  if (key === "Enter") return key;
  if (/^[a-z0-9/]$/i.test(key)) return key.toLowerCase();
  if (code.startsWith("Digit")) return shiftKey ? "" : code.at(-1);
  const isGreekQ = code === "KeyQ" && key === ";";
  if (code.startsWith("Key")) return /[^\0-\x7f]/.test(key) || isGreekQ ? code.at(-1).toLowerCase() : "";
  return code === "Slash" && !shiftKey ? "/" : "";
}

function handleKeyInField(event) {
  const field = event.target;
  const leavesField = event.key === "Escape" || (event.key === "Enter" && field.matches("[data-note]"));
  if (leavesField) {
    select("main").focus({ preventScroll: true });
  } else if (event.key === "Enter" && field.matches("[data-filter]")) {
    if (field.value.trim() && !event.repeat) matchingChoices()[0]?.click();
    field.select();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches(TEXT_FIELD)) return handleKeyInField(event);
  if (event.key === "Enter" && event.target.matches("a, button, summary, details input")) {
    if (event.repeat) event.preventDefault();
    return;
  }
  const key = shortcutOf(event);
  const control = findControl(key);
  if (!control) return;
  event.preventDefault();
  if (event.repeat) return; // a key that is held must not answer node after node
  if (control.matches(TEXT_FIELD)) {
    // The text that follows is meant for the next node's field, and must not be taken for shortcuts.
    if (isBusy()) document.addEventListener("settled", () => findControl(key)?.focus(), { once: true });
    else control.focus();
  } else if (!isBusy()) {
    control.click();
  }
});
