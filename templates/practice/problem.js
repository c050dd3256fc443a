// Working a problem. The server marks: this sends it the answers, and shows what it says.
import * as desk from "./desk.js";
import { byId, problem, steps } from "./desk.js";
import { load, save, showSkills, stumbled, succeeded } from "./memory.js";

// `typed` is what stands in the boxes, and `answers` is what has been handed in to be marked.
// `counted` lists the topics that can earn nothing more from this problem.
const work = { typed: {}, answers: {}, hints: {}, counted: {}, ...load(problem.key) };
let current = steps.find((step) => step.name === work.step) ?? steps[0];
let notes = {};
let queue = Promise.resolve();

const keep = () => save(problem.key, { ...work, step: current.name });
const judgedWith = (step) => (step.together ? steps.filter(({ together }) => together) : [step]);
const hintsKey = (step) => judgedWith(step)[0].name;
const skillOf = (step) => `${problem.kind}/${step.topic}`;
const isSolved = (step) => notes[step.name]?.full;

function handIn(step) {
  for (const one of judgedWith(step)) work.answers[one.name] = desk.read(one);
}

// Requests go one at a time, so that no reply overtakes another.
function consult(then = () => {}, marked = null) {
  keep();
  const step = current;
  const body = JSON.stringify({ step: step.name, answers: work.answers, hints: work.hints[hintsKey(step)] ?? 0 });
  queue = queue.then(async () => {
    const reply = await fetch(`step${location.search}`, { method: "POST", body, signal: AbortSignal.timeout(15000) })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    byId("offline").hidden = Boolean(reply);
    if (!reply) return;
    notes = reply.notes;
    if (marked) record(marked);
    desk.holding(current, () => show(step, reply));
    then(reply);
  });
}

function record(step) {
  const note = notes[step.name];
  if (!note || note.verdict === "unreadable") return;
  if (!note.full) stumbled(skillOf(step), note.mistakes);
  else if (work.counted[step.topic]) return;
  else if (steps.every((other) => other.topic !== step.topic || isSolved(other))) succeeded(skillOf(step));
  else return;
  work.counted[step.topic] = true;
  keep();
}

function showNotes() {
  for (const step of steps) {
    const edited = judgedWith(step).some((one) => desk.read(one) !== (work.answers[one.name] ?? ""));
    desk.showNote(step, edited ? null : notes[step.name]);
  }
}

function show(step, reply) {
  showNotes();
  byId("progress").textContent = reply.progress;
  document.querySelector("progress").value = steps.filter(isSolved).length;
  byId("finished").hidden = !reply.finished;
  showSkills(byId("finished"));
  if (step !== current) return;
  byId("advice").innerHTML = reply.advice;
  if (!reply.offer && document.activeElement === byId("hint")) desk.focus(step);
  Object.assign(byId("hint"), { textContent: reply.offer, hidden: !reply.offer });
  desk.showDiagram(step, reply.diagram);
}

const speak = (text) => byId("spoken").replaceChildren(text);
const reveal = () => byId("tutor").scrollIntoView({ block: "nearest" });

function check() {
  const step = current;
  handIn(step);
  consult((reply) => {
    speak(reply.verdict_spoken);
    if (step !== current) return;
    const at = steps.indexOf(step);
    const next = [...steps.slice(at), ...steps.slice(0, at)].find((other) => !isSolved(other));
    if (reply.finished) byId("finished").focus();
    else if (next !== step) desk.focus(next);
    else reveal();
  }, step);
}

function hint() {
  if (byId("hint").hidden) return;
  const step = current;
  work.hints[hintsKey(step)] = Math.min((work.hints[hintsKey(step)] ?? 0) + 1, 20);
  stumbled(skillOf(step));
  // A hint can give away the steps before its own.
  for (const other of steps.slice(0, steps.indexOf(step) + 1)) {
    if (other === step || !isSolved(other)) work.counted[other.topic] = true;
  }
  consult((reply) => {
    speak(reply.hint_spoken);
    reveal();
  });
}

function moveTo(step) {
  const left = current;
  if (!left.together && desk.read(left) !== (work.answers[left.name] ?? "")) {
    handIn(left);
    consult((reply) => speak(reply.verdict_spoken), left);
  }
  current = step;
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
sheet.addEventListener("input", ({ target }) => {
  const step = desk.stepOf(target);
  if (step !== current) moveTo(step); // Safari gives no focus to a radio button that is clicked
  if (target.type === "text" && target.value.includes("?")) {
    target.value = target.value.replaceAll("?", ""); // phones send no key presses
    hint();
  }
  work.typed[step.name] = desk.read(step);
  keep();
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
  Object.assign(work, { typed: {}, answers: {}, hints: {} });
  for (const step of steps) desk.write(step, "");
  desk.focus(steps[0]);
  consult();
});

const names = new Set(steps.map(({ name }) => name));
work.answers = Object.fromEntries(Object.entries(work.answers).filter(([name]) => names.has(name)));
for (const step of steps) desk.write(step, work.typed[step.name] ?? "");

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
