// The pages of forms and buttons. After each decision the desk's new page is fetched, and the
// parts that are marked `data-live` take the place of the old ones.
import { isSound, isTouched } from "./fields.js";
import { byId, decide, isIdle, listen, undo } from "./outbox.js";

const forms = () => [...document.querySelectorAll("form[data-decision]")];
const inputsOf = (form) => [...form.querySelectorAll("input")];

async function refresh() {
  if (!isIdle()) return;
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok || !isIdle()) return; // it would be older than what was typed meanwhile
  for (const part of document.querySelectorAll("[data-live]")) {
    const html = fresh.getElementById(part.id)?.innerHTML ?? "";
    if (html === (part.served ?? part.innerHTML)) continue;
    const hadFocus = part.contains(document.activeElement);
    part.innerHTML = part.served = html;
    if (hadFocus) part.focus(); // not a button, which a second Enter would press unread
  }
  for (const form of forms()) {
    const now = fresh.getElementById(form.id);
    if (now && !inputsOf(form).some(isTouched)) renew(form, now);
  }
  search();
}

function renew(form, now) {
  form.className = now.className;
  form.dataset.decision = now.dataset.decision;
  inputsOf(form).forEach((input, n) => {
    const { defaultValue, readOnly } = inputsOf(now)[n];
    input.readOnly = readOnly;
    if (input.value === defaultValue) return;
    input.value = input.defaultValue = defaultValue;
    if (input === document.activeElement) input.select();
  });
}

// Whether the form is in order. A waiting answer that is left as it stands is confirmed by Enter.
function save(form, confirming) {
  const inputs = inputsOf(form);
  if (!inputs.some(isTouched) && !(confirming && form.matches(".waiting"))) return true;
  if (!inputs.every(isSound)) return false;
  const decision = JSON.parse(form.dataset.decision);
  const [value, comment = ""] = inputs.map((input) => input.value.trim());
  const isCleared = decision.matter[0] !== "answer" && !value && !comment;
  decide(`${form.dataset.about}: ${value || comment || "empty"}`, [{ ...decision, value: isCleared ? null : value, comment }]);
  for (const input of inputs) input.defaultValue = input.value;
  form.classList.remove("waiting");
  return true;
}

function focusOn(form) {
  form?.elements[0].focus();
  form?.elements[0].select();
}

// Enter goes down the answers of one problem, and stops at its end.
function moveOn(form) {
  const others = [...form.parentElement.querySelectorAll("form[data-decision]")];
  focusOn(others[others.indexOf(form) + 1]);
}

function search() {
  const words = byId("search")?.value.toLowerCase().split(/\s+/) ?? [];
  for (const row of document.querySelectorAll("#students tbody tr")) {
    row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  }
}

addEventListener("keydown", (event) => {
  const form = event.target.closest("form[data-decision]");
  if (event.key !== "Enter" || !form || event.target.matches("button, a") || event.defaultPrevented) return;
  event.preventDefault();
  if (save(form, true)) moveOn(form);
});

// Leaving a field saves it, so that nothing typed waits for a key that the marker has to remember.
addEventListener("focusout", ({ target, relatedTarget }) => {
  const form = target.closest?.("form[data-decision]");
  if (form && !form.contains(relatedTarget) && document.hasFocus()) save(form, false);
});

addEventListener("beforeunload", (event) => {
  if (!forms().every((form) => save(form, false))) event.preventDefault();
});

addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const { about, decisions, undoes, turns, zooms } = button?.dataset ?? {};
  const picture = button?.closest("figure")?.querySelector("img");
  if (decisions) decide(about, JSON.parse(decisions));
  if (undoes) undo({ id: undoes, about });
  if (button?.id === "undo") undo();
  if (zooms !== undefined) button.setAttribute("aria-pressed", picture.classList.toggle("large"));
  if (turns !== undefined) {
    const url = new URL(picture.src);
    url.searchParams.set("turns", (Number(url.searchParams.get("turns")) + 1) % 4);
    picture.src = url;
  }
});

byId("search")?.addEventListener("input", search);
addEventListener("focus", () => refresh().catch(() => {})); // another tab may have been at work
for (const part of document.querySelectorAll("[data-live]")) part.served = part.innerHTML;
listen(refresh);
// The marker starts at the first doubt, where Tab leads on to its buttons and fields.
const first = document.querySelector("[autofocus]") ?? document.querySelector(".marking .doubt, form.waiting");
if (first?.matches("form")) focusOn(first);
else first?.closest("[autofocus], [data-live]").focus();
