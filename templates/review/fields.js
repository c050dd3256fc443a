// What may be typed in a field, and the keys that press a button.
const ILLEGIBLE = "?";

const keysOf = (field) => JSON.parse(field.dataset.options ?? "[]");
export const chosen = (field) => field.value.toLowerCase().split(/[\s,;]+/).filter(Boolean);
export const isTouched = (field) => field.value !== field.defaultValue;

function faultIn(field) {
  const text = field.value.trim();
  const { form, most } = field.dataset;
  if (!text) return "";
  if (form === "points") {
    const fits = /^(\d+[.,]?\d*|[.,]\d+)$/.test(text) && Number(text.replace(",", ".")) <= Number(most);
    return fits ? "" : `Give a number from 0 to ${most}.`;
  }
  if (text === ILLEGIBLE) return "";
  if (form === "number") return isNumber(text) ? "" : `That is not a number. Type ${ILLEGIBLE} if none can be read.`;
  if (form !== "choice" && form !== "several") return "";
  const known = keysOf(field).map((key) => key.toLowerCase());
  return chosen(field).every((key) => known.includes(key)) ? "" : `The options are ${keysOf(field).join(", ")}.`;
}

// A faulty text is left unselected, so that keys meant for the next field cannot replace it.
export function isSound(field) {
  field.setCustomValidity(faultIn(field));
  if (field.reportValidity()) return true;
  field.setSelectionRange(field.value.length, field.value.length);
  return false;
}

// Whether a key is text where it was pressed. Once typing has begun, every letter is.
function isText(key, field) {
  if (!field.matches("input, textarea")) return key === " " && field.matches("button, summary");
  const { form } = field.dataset;
  if (!["number", "points", "choice", "several"].includes(form)) return true;
  if (key === " ") return form === "several" && isTouched(field);
  return isTouched(field) || keysOf(field).join("").toLowerCase().includes(key);
}

// The letter on the key, or where the keyboard is not Latin, the one in its place.
function keyOf(event) {
  if (/^[a-z ]$/i.test(event.key)) return event.key.toLowerCase();
  const isLetter = event.altKey || /^\p{L}$/u.test(event.key);
  return (isLetter && event.code.match(/^Key(.)$/)?.[1].toLowerCase()) || event.key;
}

addEventListener("input", ({ target }) => target.setCustomValidity(""));

addEventListener("keydown", (event) => {
  const { target } = event;
  let key = keyOf(event);
  if (key === "Enter" && event.repeat) return event.preventDefault(); // a held key decides once
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey || event.altKey || (target.matches("input") && isTouched(target))) return;
    key = "u";
  } else if (key.length === 1 && !event.altKey && isText(key, target)) {
    return;
  }
  const button = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (!button || button.closest("[hidden]")) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});
