// The page of a problem: its boxes, its diagram, and the tutor's panel that follows the student.
import { element, tags } from "./memory.js";

export const byId = (id) => document.getElementById(id);
export const problem = JSON.parse(byId("problem").textContent);
export const { steps } = problem;

const tutor = byId("tutor");
const tutorRow = element("tr", { className: "tutor-row" });
tutorRow.append(element("td"));

for (const step of steps) {
  step.box = document.querySelector(`[data-question="${step.name}"]`);
  step.fields = [...step.box.querySelectorAll("input, select, textarea")];
  step.note = element("span", { className: "note", id: `on-${step.name}` });
  (step.box.querySelector(".slot") ?? step.box).append(step.note);
  for (const field of step.fields) {
    field.setAttribute("aria-describedby", step.note.id);
    if (field.type === "text") Object.assign(field, { maxLength: problem.longest, enterKeyHint: "go" });
  }
}

// On a phone each row of a table becomes a card, whose cells need their own headings.
for (const table of document.querySelectorAll("table:has(.cell)")) {
  const heads = table.tHead.rows[0].cells;
  for (const cell of table.querySelectorAll("tbody td")) {
    cell.prepend(element("span", { className: "column", innerHTML: heads[cell.cellIndex].innerHTML }));
  }
}

const fieldOf = (step) => step.fields.find((field) => field.checked) ?? step.fields[0];
export const stepOf = (node) => steps.find((step) => step.fields.includes(node));
export const focus = (step) => fieldOf(step).focus();
export const isOption = (field) => ["radio", "checkbox"].includes(field.type);

export function read(step) {
  const filled = step.fields.filter((field) => field.checked || !isOption(field));
  return filled.map((field) => field.value.trim()).join();
}

export function write(step, text) {
  for (const field of step.fields) {
    if (isOption(field)) field.checked = text.split(",").includes(field.value);
    else field.value = text;
  }
}

export function showNote(step, note) {
  step.box.dataset.verdict = note?.verdict ?? "";
  step.note.replaceChildren(note?.text ?? "", ...tags(step.together ? [] : (note?.mistakes ?? [])));
  for (const field of step.fields) field.ariaInvalid = note && !note.full ? "true" : null;
}

// Whatever changes above it, the step in hand stays where it is on the screen.
export function holding(step, change) {
  const top = step.box.getBoundingClientRect().top;
  change();
  scrollBy(0, step.box.getBoundingClientRect().top - top);
}

export function seatTutor(step) {
  const row = step.box.closest("tr");
  for (const other of steps) other.box.classList.toggle("current", other === step);
  if (step.together) steps.at(-1).box.closest(".table").after(tutor);
  else if (row) {
    tutorRow.cells[0].colSpan = row.cells.length;
    tutorRow.cells[0].append(tutor);
    row.after(tutorRow);
  } else {
    tutorRow.remove();
    step.box.after(tutor);
  }
  tutor.hidden = false;
  byId("check").hidden = step.open;
  byId("check").textContent = byId("check").dataset[step.together ? "together" : "one"];
}

export function showDiagram(step, drawing) {
  if (drawing) document.querySelector("svg:is(.network, .computation)").outerHTML = drawing;
  const diagram = document.querySelector("svg.network");
  if (!diagram) return;
  diagram.classList.toggle("guiding", Boolean(step?.place));
  diagram.parentNode.classList.toggle("follows", steps.some(({ place }) => place));
  for (const part of diagram.querySelectorAll("[data-place]")) {
    part.classList.toggle("here", part.dataset.place === step?.place);
    part.classList.toggle("used", step?.uses.includes(part.dataset.place) ?? false);
  }
}
