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
};
let current = steps.find((step) => step.name === work.place.step) ?? steps[0];
let notes = {};
let queue = Promise.resolve();

const judgedWith = (step) => (step.together ? steps.filter(({ together }) => together) : [step]);
const hintsKey = (step) => judgedWith(step)[0].name;
const skillOf = (step) => `${problem.kind}/${step.topic}`;
const isEdited = (step) => desk.read(step) !== (work.answers[step.name] ?? "");
const isRight = (step) => notes[step.name]?.full;
const isSolved = (step) => judgedWith(step).every(isRight);

function handIn(step) {
  for (const one of judgedWith(step)) work.answers[one.name] = desk.read(one);
  work.unrecorded[step.name] = true;
}

// Requests go one at a time, so that no reply overtakes another.
function consult(then = () => {}) {
  const step = current;
  const sent = steps.filter(({ name }) => work.unrecorded[name]);
  const answers = Object.fromEntries(steps.map(({ name }) => [name, work.answers[name] || undefined]));
  const body = JSON.stringify({ step: step.name, answers, hints: work.hints[hintsKey(step)] ?? 0 });
  queue = queue.then(async () => {
    const reply = await fetch(`step${location.search}`, { method: "POST", body, signal: AbortSignal.timeout(15000) })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    byId("offline").hidden = Boolean(reply);
    if (!reply) return;
    notes = reply.notes;
    sent.forEach(record);
    desk.holding(current, () => show(step, reply));
    then(reply);
  });
}

// Trying things out on steps that are already won costs nothing.
function lose(step, mistakes) {
  if (work.counted[step.topic] === "won") return;
  work.counted[step.topic] = "lost";
  stumbled(skillOf(step), mistakes);
}

function record(step) {
  const note = notes[judgedWith(step).find((one) => !isRight(one))?.name];
  work.unrecorded[step.name] = false;
  if (note && note.verdict !== "unreadable") lose(step, note.mistakes);
  if (!work.counted[step.topic] && steps.every((other) => other.topic !== step.topic || isSolved(other))) {
    work.counted[step.topic] = "won";
    succeeded(skillOf(step));
  }
}

function showNotes() {
  for (const step of steps) {
    desk.showNote(step, judgedWith(step).some(isEdited) ? null : notes[step.name]);
  }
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
  document.querySelector("progress").value = steps.filter(isRight).length;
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
  if (isSolved(step)) return;
  work.hints[hintsKey(step)] = Math.min((work.hints[hintsKey(step)] ?? 0) + 1, 20);
  lose(step);
  // A hint can give away the steps before its own.
  for (const other of steps.slice(0, steps.indexOf(step))) {
    if (!isSolved(other)) work.counted[other.topic] ??= "lost";
  }
  consult((reply) => {
    speak(reply.hint_spoken);
    reveal(byId("check"));
  });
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
sheet.addEventListener("mousedown", (event) => event.target.type === "radio" && event.preventDefault());
sheet.addEventListener("click", ({ target }) => target.type === "radio" && target.focus());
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
  if (!step || !["Enter", "?"].includes(event.key)) return;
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
showSkills(watch);
for (const item of watch.querySelectorAll("li")) {
  const troubled = item.dataset.state === "trouble" || item.querySelector(".tag");
  const met = steps.some((step) => skillOf(step) === item.dataset.skill && !work.counted[step.topic]);
  if (!troubled || !met) item.remove();
}
watch.hidden = !watch.querySelector("li");

desk.seatTutor(current);
consult();
