// Working a problem. The server marks: this sends it the answers, and shows what it says.
import * as desk from "./desk.js";
import { byId, problem, steps } from "./desk.js";
import { load, showSkills, storedTable, stumbled, succeeded } from "./memory.js";

const older = load(problem.key);
const stored = (part) => storedTable(`${problem.key} ${part}`, older[part]);
const work = {
  typed: stored("typed"), // what stands in the boxes
  answers: stored("answers"), // what has been handed in to be marked
  hints: stored("hints"), // how many have been opened
  unrecorded: stored("unrecorded"), // whether an answer is yet to enter the record of skills
  counted: stored("counted"), // the topics that this problem has already won or lost
  place: storedTable(`${problem.key} place`, older), // its `step` is the one in hand
  history: stored("history"), // when it was `begunAt`, and the `changes` to its answers
};
work.history.begunAt ??= work.place.step ? 0 : Date.now();
let current = steps.find((step) => step.name === work.place.step) ?? steps[0];
let notes = {};
let marked = {}; // the answers that those notes are about
let queue = Promise.resolve();

const judgedWith = (step) => (step.together ? steps.filter(({ together }) => together) : [step]);
const hintsKey = (step) => judgedWith(step)[0].name;
const skillOf = (step) => `${problem.kind}/${step.topic}`;
const isEdited = (step) => desk.read(step) !== (work.answers[step.name] ?? "");
const isRight = (step) => notes[step.name]?.full;
const isSolved = (step) => judgedWith(step).every(isRight);

function handIn(step) {
  if (step.open) return;
  const before = work.answers[step.name];
  if (before && isEdited(step) && !step.together) {
    work.history.changes = [...(work.history.changes ?? []), [step.name, before]].slice(-problem.mostChanges);
  }
  if (judgedWith(step).some(isEdited)) byId("advice").querySelector(".comment")?.remove();
  for (const one of judgedWith(step)) work.answers[one.name] = desk.read(one);
  work.unrecorded[step.name] = true;
}

// Requests go one at a time, so that no reply overtakes another. A hint counts once it has come.
function consult(then = () => {}, newHints = 0) {
  const step = current;
  const sent = steps.filter(({ name }) => work.unrecorded[name]);
  const answers = Object.fromEntries(steps.map(({ name }) => [name, work.answers[name] || undefined]));
  const changes = work.history.changes?.filter(([name]) => name in answers);
  queue = queue.then(async () => {
    const hints = Math.min((work.hints[hintsKey(step)] ?? 0) + newHints, 20);
    const body = JSON.stringify({ step: step.name, answers, hints, changes });
    const reply = await fetch(`step${location.search}`, { method: "POST", body, signal: AbortSignal.timeout(15000) })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    byId("offline").hidden = Boolean(reply);
    if (!reply) return desk.holding(current, showUnanswered);
    [notes, marked] = [reply.notes, answers];
    if (newHints) work.hints[hintsKey(step)] = hints;
    sent.forEach(record);
    desk.holding(current, () => show(step, reply));
    then(reply);
  });
}

// Trying things out on steps that are already won costs nothing.
function lose(step, mistakes) {
  if (work.counted[step.topic] === "won") return;
  work.counted[step.topic] = "lost";
  stumbled(skillOf(step), work.history.begunAt, mistakes);
}

function record(step) {
  const note = notes[judgedWith(step).find((one) => !isRight(one))?.name];
  work.unrecorded[step.name] = false;
  if (note?.stumble) lose(step, note.mistakes);
  if (!work.counted[step.topic] && steps.every((other) => other.topic !== step.topic || isSolved(other))) {
    work.counted[step.topic] = "won";
    succeeded(skillOf(step));
  }
}

// A verdict holds only for the answers that it was given to: the step's own, and those before it.
function stepsStillMarked() {
  const changed = steps.find(({ name }) => (work.answers[name] || undefined) !== marked[name]);
  return changed ? steps.slice(0, steps.indexOf(judgedWith(changed)[0])) : steps;
}

function showNotes() {
  const holding = stepsStillMarked();
  for (const step of steps) {
    const holds = holding.includes(step) && !judgedWith(step).some(isEdited);
    desk.showNote(step, holds ? notes[step.name] : null);
  }
  document.querySelector("progress").value = holding.filter(isRight).length;
}

function showUnanswered() {
  showNotes();
  if (stepsStillMarked() === steps) return;
  speak("");
  byId("progress").textContent = "";
  byId("finished").hidden = true;
}

function showTyped() {
  for (const step of steps) {
    const text = work.typed[step.name] ?? "";
    if (text === desk.read(step)) continue;
    desk.write(step, text);
    delete notes[step.name];
  }
  showNotes();
}

function show(step, reply) {
  showNotes();
  byId("progress").textContent = reply.progress;
  byId("finished").hidden = !reply.finished;
  showSkills(byId("finished"));
  if (step !== current) return;
  byId("advice").innerHTML = reply.advice;
  if (!reply.offer && document.activeElement === byId("hint")) desk.focus(step);
  Object.assign(byId("hint"), { textContent: reply.offer, hidden: !reply.offer });
  desk.showDiagram(step, reply.diagram);
}

const speak = (text) => byId("spoken").replaceChildren(text);
const reveal = (...parts) => parts.forEach((part) => part.scrollIntoView({ block: "nearest" }));

function check() {
  const step = current;
  handIn(step);
  consult((reply) => {
    speak(reply.verdict_spoken);
    if (step !== current || isEdited(step)) return;
    const at = steps.indexOf(step);
    const next = [...steps.slice(at), ...steps.slice(0, at)].find((other) => !isSolved(other));
    if (reply.finished) byId("finished").focus();
    else if (isSolved(step)) desk.focus(next);
    else reveal(byId("tutor"), step.together ? byId("advice") : step.box);
  });
}

function hint() {
  const step = current;
  if (isSolved(step) && stepsStillMarked().includes(step)) return;
  consult((reply) => {
    if (!step.open) lose(step);
    speak(reply.hint_spoken);
    reveal(byId("tutor").lastElementChild);
  }, 1);
}

function moveTo(step) {
  const left = current;
  if (!left.together && isEdited(left)) {
    handIn(left);
    consult((reply) => speak(reply.verdict_spoken));
  }
  current = step;
  work.place.step = step.name;
  desk.holding(step, () => {
    if (!step.together) byId("advice").replaceChildren();
    desk.seatTutor(step);
  });
  desk.showDiagram(step);
  consult();
}

const sheet = document.querySelector(".steps");
sheet.addEventListener("focusin", ({ target }) => {
  const step = desk.stepOf(target);
  if (step && step !== current) moveTo(step);
});
// An option takes the focus only once it is clicked, or the tutor would move it from under the mouse.
sheet.addEventListener("mousedown", (event) => desk.isOption(event.target) && event.preventDefault());
sheet.addEventListener("click", ({ target }) => desk.isOption(target) && target.focus());
sheet.addEventListener("input", ({ target }) => {
  const step = desk.stepOf(target);
  if (step !== current) moveTo(step);
  if (target.type === "text" && target.value.includes("?")) {
    target.value = target.value.replaceAll("?", ""); // phones send no key presses
    hint();
  }
  work.typed[step.name] = desk.read(step);
  showNotes();
});
sheet.addEventListener("keydown", (event) => {
  const step = desk.stepOf(event.target);
  if (!step || step.open || !["Enter", "?"].includes(event.key)) return;
  event.preventDefault();
  if (event.key === "?") hint();
  else if (step.together && step !== steps.at(-1)) desk.focus(steps[steps.indexOf(step) + 1]);
  else check();
});
byId("check").addEventListener("click", check);
byId("hint").addEventListener("click", hint);
byId("restart").addEventListener("click", ({ target }) => {
  if (!confirm(target.dataset.question)) return;
  for (const { name } of steps) {
    work.typed[name] = work.answers[name] = "";
    work.hints[name] = 0;
    work.unrecorded[name] = false;
  }
  work.history.changes = [];
  showTyped();
  desk.focus(steps[0]);
  consult();
});

// The same problem may be open in another tab. Its marks are fetched when this one is in use again.
addEventListener("storage", showTyped);
addEventListener("focus", () => {
  showTyped();
  consult();
});
addEventListener("pageshow", showTyped);
showTyped();

const watch = byId("watch");
showSkills(watch, (skill, id) => steps.some((step) => skillOf(step) === skill && step.mistakes.includes(id)));
for (const item of watch.querySelectorAll("li")) {
  const troubled = item.dataset.state === "trouble" || item.querySelector(".tag");
  const met = steps.some((step) => skillOf(step) === item.dataset.skill && !work.counted[step.topic]);
  if (!troubled || !met) item.remove();
}
watch.hidden = !watch.querySelector("li");

desk.seatTutor(current);
consult();
