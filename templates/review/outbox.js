// Sends decisions one at a time, in order. Each stays in the tab's storage until the desk has it,
// so the page never waits, and neither a reload nor a desk that has stopped loses one.
const desk = document.body.dataset.desk;
const stored = (name) => JSON.parse(sessionStorage.getItem(`${desk} ${name}`) ?? "[]");
const store = (name, list) => sessionStorage.setItem(`${desk} ${name}`, JSON.stringify(list));
const hex = (bytes) => Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (n) => n.toString(16).padStart(2, "0")).join("");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const TAB = hex(6); // begins each id, so the desk knows that this page has seen its own decisions
const MOST_TO_UNDO = 200;
const OUTLIVES_ITS_PAGE = 20000; // characters; browsers allow 64 kB for this
const unsent = stored("unsent");
let undoable = stored("undoable");
let listener = async () => {};
let sending = false;
let stuck = false;

export const byId = (id) => document.getElementById(id);
export const isIdle = () => !unsent.length;

// `then(message, saved)` is awaited after each message, before the next is sent.
export function listen(then) {
  listener = then;
  document.querySelector("main").inert = false;
  drain(); // what an earlier page left unsent
}

// `about` names the decision for a person.
export function decide(about, decisions) {
  const message = { id: TAB + hex(6), about, decisions };
  undoable = [...undoable, message].slice(-MOST_TO_UNDO);
  post(message);
}

// Undoes this tab's last decision, or the one that is named, and gives its message.
export function undo(undone = undoable.at(-1)) {
  if (!undone) return tell("Nothing to undo in this tab. History has every decision.");
  undoable = undoable.filter(({ id }) => id !== undone.id);
  post({ id: TAB + hex(6), about: undone.about, undoes: undone.id });
  return undone;
}

export function tell(text) {
  byId("told").textContent = text;
}

function post(message) {
  unsent.push(message);
  keep();
  drain();
}

function keep() {
  store("unsent", unsent);
  store("undoable", undoable);
  document.body.dataset.unsent = unsent.length;
}

async function drain() {
  if (sending) return;
  sending = true;
  while (unsent.length) {
    const message = unsent[0];
    const refusal = await delivered(message);
    unsent.shift();
    if (refusal) {
      undoable = undoable.filter(({ id }) => id !== message.id);
      showRefusal(`Not saved: ${message.about}. ${refusal}`, message.decisions?.[0]?.matter[1]);
    } else {
      tell(`${message.undoes ? "Undone" : "Saved"}: ${message.about}`);
    }
    keep();
    await listener(message, !refusal).catch(() => {}); // it only refreshes what is shown
  }
  sending = false;
}

// Tries until the desk answers, and gives its reason if it refuses. An id is saved only once.
async function delivered(message) {
  const body = JSON.stringify({ ...message, desk });
  const request = { method: "POST", body, keepalive: body.length < OUTLIVES_ITS_PAGE };
  for (;;) {
    const response = await fetch("decide", request).catch(() => null);
    stuck = !(response?.ok || response?.status === 409);
    const why = await response?.text().catch(() => "");
    byId("stuck").hidden = !stuck;
    if (!stuck) return response.ok ? "" : why || "The desk refused it.";
    byId("stuck").textContent =
      `Not saved yet: ${unsent.length}. ${why || "The desk has stopped: start it again, and open its new link in another tab."} ` +
      "Keep this tab open, and it will catch up.";
    await pause(1000);
  }
}

function showRefusal(text, student) {
  const note = byId("refusal").content.firstElementChild.cloneNode(true);
  note.querySelector("span").textContent = text;
  Object.assign(note.querySelector("a"), { hidden: !student, href: `student?${new URLSearchParams({ id: student })}` });
  note.querySelector("button").addEventListener("click", () => note.remove());
  byId("refusals").append(note);
}

// The desk's next page goes on with what is unsent. Closing the tab would lose it.
let staying = false;
addEventListener("click", ({ target }) => (staying = Boolean(target.closest("a[href]"))));
addEventListener("beforeunload", (event) => unsent.length && (stuck || !staying) && event.preventDefault());
