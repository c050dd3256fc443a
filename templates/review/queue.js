// One card after another: doubtful boxes to read, or answers to one question to give points.
// All the cards are in the page, and a key moves on before the next key is handled. So whatever
// is typed belongs to the card that is shown, however slow the desk is.
import { chosen, isSound, isTouched } from "./fields.js";
import { byId, decide, listen, tell, undo } from "./outbox.js";

const AHEAD = 6; // cards whose pictures are fetched before they are needed
const COMMENT_KEYS = "abcdefghij";
const { cards, standings, ...given } = JSON.parse(byId("queue").textContent);
const comments = new Map(given.comments); // each with the points that it last went with
const [reading, points, comment] = ["reading", "points", "comment"].map(byId);
const fields = [points, reading, comment].filter(Boolean);
const decided = new Map(); // the card of each message
let current;

const isOpen = (card) => !card.done && !card.settled;
const cardFor = ({ student, name }) => cards.find((card) => card.student === student && card.name === name);

function built(card) {
  if (!card.node) {
    card.node = document.createElement("div");
    card.node.innerHTML = card.html; // which the desk has escaped
    for (const picture of card.node.querySelectorAll(".crop img")) picture.decode().catch(() => {});
  }
  return card.node;
}

// The open cards, from the one after this round to the one before it.
function following(card) {
  const at = cards.indexOf(card);
  return [...cards.slice(at + 1), ...cards.slice(0, Math.max(at, 0))].filter(isOpen);
}

function show(card) {
  current = card;
  byId("work").hidden = !card;
  byId("finished").hidden = Boolean(card);
  showProgress();
  if (!card) return byId("finished").focus();
  byId("card").replaceChildren(built(card));
  showPage(false);
  byId("whole").hidden = !card.node.querySelector(".crop, .more");
  for (const field of fields) {
    field.value = field.defaultValue = field === reading ? card.read : "";
    field.setCustomValidity("");
  }
  Object.assign(reading.dataset, { form: card.form, options: JSON.stringify(card.options) });
  if (points) {
    points.dataset.most = byId("most").textContent = card.most;
    reading.closest("label").hidden = card.form !== "formula";
  }
  showChosen();
  takeTyping();
  following(card).slice(0, AHEAD).forEach(built);
}

function takeTyping() {
  fields[0].focus({ preventScroll: true });
  if (!isTouched(fields[0])) fields[0].select();
}

function showProgress() {
  const [done, left] = [cards.filter((card) => card.done).length, cards.filter(isOpen).length];
  byId("left").textContent = `${left} left`;
  Object.assign(byId("progress"), { max: done + left || 1, value: left ? done : done || 1 });
  if (current) built(current).querySelector(".standing").replaceChildren(standings[current.student]);
}

function showPage(wanted) {
  byId("whole").setAttribute("aria-pressed", wanted);
  current.node.classList.toggle("paged", wanted);
  for (const crop of current.node.querySelectorAll(".crop")) {
    crop.tabIndex = wanted ? 0 : -1;
    crop.scrollTop = wanted ? crop.querySelector(".place").offsetTop - crop.clientHeight / 2 : 0;
  }
}

function showChosen() {
  for (const option of current.node.querySelectorAll("[data-option]")) {
    option.setAttribute("aria-pressed", chosen(reading).includes(option.dataset.option.toLowerCase()));
  }
}

function settle(told, matter, value, text = "") {
  const card = current;
  const decision = { matter, value, comment: text, seen: card.seen, replaces: card.known };
  decide(`${card.student}, ${card.name}: ${told}`, [decision]);
  decided.set(String(matter), card);
  card.done = true;
  show(following(card)[0]);
}

const enter = (text) => settle(text || "empty", ["answer", current.student, current.name], text);

function award(amount) {
  const text = comment.value.trim();
  if (text) remember(text, amount);
  settle(`${amount} of ${current.most}`, ["points", current.student, current.mark], amount, text);
}

function submit() {
  if (!fields.every(isSound)) return;
  if (points?.value.trim()) return award(points.value.trim());
  if (points && !reading.value.trim()) {
    points.setCustomValidity(`Give a number from 0 to ${current.most}.`);
    return points.reportValidity();
  }
  const crop = current.node.querySelector(".crop img");
  if (!isTouched(reading) && crop?.complete && !crop.naturalWidth) {
    current.node = null;
    show(current);
    return tell("The picture did not come, so nothing was confirmed.");
  }
  enter(reading.value.trim());
}

function remember(text, amount) {
  comments.set(text, amount);
  showComments();
}

function showComments() {
  const buttons = [...comments].map(([text, amount], n) => {
    const button = byId("used").content.firstElementChild.cloneNode(true);
    const [key, worth, words] = button.children;
    [key.textContent, worth.textContent, words.textContent] = [COMMENT_KEYS[n] ?? "", amount, text];
    if (COMMENT_KEYS[n]) button.dataset.key = COMMENT_KEYS[n];
    button.addEventListener("click", () => {
      comment.value = text;
      points.value = points.defaultValue = amount; // untouched, so that another can be chosen
      takeTyping();
    });
    return button;
  });
  byId("comments").replaceChildren(...buttons);
  byId("known-comments").replaceChildren(...[...comments.keys()].map((text) => new Option(text)));
}

// A decision may settle the student's later boxes by follow-through, or put another in doubt.
async function catchUp(student, name) {
  const query = new URLSearchParams(location.search);
  query.set("student", student);
  const news = await (await fetch(`${location.pathname}.json?${query}`)).json();
  Object.assign(standings, news.standings);
  for (const card of cards.filter((card) => card.student === student)) {
    card.settled = !news.cards.some(({ name }) => name === card.name);
  }
  cards.push(...news.cards.filter((card) => !cardFor(card)));
  // Shown only now, when it cannot lead the reading, but may reveal a slip of the marker's finger.
  const verdict = news.verdicts[name] ? `${name} is ${news.verdicts[name]}; ` : "";
  byId("last").textContent = `${student}: ${verdict}${standings[student]}`;
  if (current) showProgress();
  else if (cards.some(isOpen)) show(cards.find(isOpen));
}

const undone = []; // the students of the undos that are on their way

listen(async (message, saved) => {
  const matter = message.decisions?.[0].matter;
  const card = decided.get(String(matter));
  if (card && !saved) card.done = false;
  const student = matter ? matter[1] : undone.shift();
  if (student) await catchUp(student, saved && matter?.[0] === "answer" && matter[2]);
});

byId("undo").addEventListener("click", () => {
  const message = undo();
  if (!message) return;
  const { matter } = message.decisions[0];
  const card = decided.get(String(matter));
  undone.push(matter[1]);
  if (!card) return; // decided on another page
  card.done = card.settled = false;
  show(card);
});

const actions = {
  empty: () => (points ? award("0") : enter("")),
  full: () => award(String(current.most)),
  skip: () => show(following(current)[0] ?? current),
  back: () => show(following(current).at(-1) ?? current),
  whole() {
    showPage(!current.node.classList.contains("paged"));
    takeTyping();
  },
};
for (const [id, action] of Object.entries(actions)) byId(id)?.addEventListener("click", action);

byId("entry").addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
reading.addEventListener("input", showChosen);
addEventListener("keydown", (event) => {
  const isTyped = (event.key.length === 1 || event.key === "Enter") && !event.ctrlKey && !event.metaKey;
  if (current && isTyped && !event.target.matches("input, button, a, summary")) takeTyping(); // after a stray click
  const direction = { PageDown: 1, PageUp: -1 }[event.key];
  if (!direction || !current?.node.matches(".paged")) return;
  event.preventDefault();
  for (const view of current.node.querySelectorAll(".crop, .more")) view.scrollTop += (direction * view.clientHeight) / 2;
});
// In the comment, the arrows go through the suggestions.
comment?.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && event.stopPropagation());
byId("card").addEventListener("click", ({ target }) => {
  const key = target.closest("[data-option]")?.dataset.option;
  if (!key) return;
  const others = chosen(reading).filter((other) => other !== key.toLowerCase());
  const wasChosen = others.length < chosen(reading).length;
  reading.value = [...(current.form === "several" ? others : []), ...(wasChosen ? [] : [key])].join(",");
  showChosen();
  reading.focus();
});

if (comment) showComments();
show(cards[0]);
