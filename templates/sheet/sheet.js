const byId = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const sentence = (name, gaps) => SENTENCES[name].replace(/\{(\w+)\}/g, (_, gap) => gaps[gap]);

// The place of one answer: a field to type in, room for several lines, a menu, or a group of options.
class Box {
  constructor(holder) {
    this.name = holder.dataset.question;
    this.fields = [...holder.querySelectorAll("input, select, textarea")];
    this.isNumber = this.field.type === "text" && !holder.matches(".formula");
    this.isOpen = this.field.type === "textarea";
    this.isTicked = ["radio", "checkbox"].includes(this.field.type);
  }

  get field() {
    return this.fields.find((field) => field.checked) ?? this.fields[0];
  }

  read() {
    if (!this.isTicked) return this.field.value.trim();
    return this.fields.filter((field) => field.checked).map((field) => field.value).join(",");
  }

  // Each line of an open answer goes behind a >, so that none can pass for another answer.
  saved() {
    if (!this.isOpen || !this.read()) return `${this.name} = ${this.read()}`;
    const lines = this.read().replaceAll("\0", "").split(/[\n-\r\x1c-\x1e\x85\u2028\u2029]/);
    return [`${this.name} =`, ...lines.map((line) => `> ${line}`.trimEnd())].join("\n");
  }

  keysIn(text) {
    return this.field.type === "checkbox" ? text.split(/[\s,;]+/) : [text];
  }

  takes(text) {
    if (!this.isTicked && !this.field.options) return true;
    const offered = [...(this.field.options ?? this.fields)].map((option) => option.value);
    return this.keysIn(text).every((key) => offered.includes(key));
  }

  write(text) {
    if (text === this.read()) return; // or the caret would jump
    for (const field of this.fields) {
      if (this.isTicked) field.checked = this.keysIn(text).includes(field.value);
      else field.value = text;
    }
    this.flag(false);
  }

  flag(isUnreadable) {
    if (isUnreadable) this.field.setAttribute("aria-invalid", "true");
    else this.field.removeAttribute("aria-invalid");
  }
}

function tell(...lines) {
  const paragraphs = lines.map((line) => {
    const paragraph = element("p");
    paragraph.append(...[line].flat());
    return paragraph;
  });
  byId("told").replaceChildren(...paragraphs);
  byId("told").scrollIntoView({ block: "nearest" });
}

// A sentence, and after it a button that goes to each of these boxes.
function pointTo(fault, boxes) {
  const buttons = boxes.map((box) =>
    element("button", { type: "button", className: "link", textContent: box.name, onclick: () => box.field.focus() }),
  );
  return [sentence(fault, { count: boxes.length }), ...buttons.flatMap((button) => [" ", button])];
}

// The file is saved whatever it lacks, since it is also how a student takes unfinished work along.
function save({ student, variant, file }, boxes) {
  const lines = [`# variant: ${variant}`, ...boxes.map((box) => box.saved())];
  if (student) lines.unshift(`# student: ${student}`);
  const href = URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/plain" }));
  element("a", { href, download: file }).click();

  const empty = boxes.filter((box) => !box.read());
  const unreadable = boxes.filter((box) => box.isNumber && box.read() && !isNumber(box.read()));
  for (const box of boxes) box.flag(unreadable.includes(box));
  const faults = Object.entries({ unreadable, empty }).filter(([, found]) => found.length);
  tell(
    sentence("saved", { file }),
    ...faults.map(([fault, found]) => pointTo(fault, found)),
    sentence(faults.length ? "saveAgain" : "complete"),
  );
}

// Takes a saved file's answers, and gives the boxes that it has filled.
function load(sheet, boxes, file, text) {
  const stated = (what) => text.match(new RegExp(`^# *${what} *[:=](.*)`, "im"))?.[1].trim() ?? "";
  const differs = (what) => stated(what) && stated(what).toUpperCase() !== sheet[what].toUpperCase();
  if (differs("variant") || differs("student")) {
    tell(sentence("notOurs", { file, sheet: `${stated("student")} ${stated("variant")}`.trim().slice(0, 80) }));
    return [];
  }
  const lines = [...text.matchAll(/^[ \t]*(\w+)[ \t]*=(.*(?:\r?\n>.*)*)/gm)];
  const unquoted = (value) => value.replace(/\r?\n> ?/g, "\n").trim();
  const answers = new Map(lines.map(([, name, value]) => [name.toLowerCase(), unquoted(value)]));
  const answerTo = (box) => answers.get(box.name.toLowerCase());
  let offered = boxes.filter((box) => answerTo(box) && box.takes(answerTo(box)));
  if (!offered.length) {
    tell(sentence("noAnswers", { file }));
    return [];
  }
  if (!stated("variant") && !confirm(sentence("unsigned", { file }))) return [];
  const clashes = offered.filter((box) => box.read() && box.read() !== answerTo(box));
  if (clashes.length && !confirm(sentence("replace", { names: clashes.map((box) => box.name).join(", ") }))) {
    offered = offered.filter((box) => !clashes.includes(box));
  }
  for (const box of offered) box.write(answerTo(box));
  tell(sentence("loaded", { file, count: offered.length }));
  return offered;
}

function openSheet(sheet) {
  const form = byId("answers");
  const boxes = [...form.querySelectorAll("[data-question]")].map((holder) => new Box(holder));
  const boxOf = (field) => boxes.find((box) => box.fields.includes(field));
  const keep = keepDraft(`backprop-kit ${sheet.student} ${sheet.variant}`, boxes, () => (byId("no-draft").hidden = false));
  let isSaved = true;

  form.addEventListener("input", ({ target }) => {
    keep(boxOf(target));
    boxOf(target).flag(false);
    byId("told").replaceChildren(); // it spoke of the answers as they were
    isSaved = false;
  });
  // The click, since an LMS may show the page in a frame where forms are not submitted.
  byId("save").addEventListener("click", (event) => {
    event.preventDefault();
    save(sheet, boxes);
    isSaved = true;
  });
  addEventListener("beforeunload", (event) => {
    if (!isSaved && !byId("no-draft").hidden) event.preventDefault();
  });

  // Enter moves on to the next question, where a browser would save a half-finished sheet.
  form.addEventListener("keydown", (event) => {
    const box = boxOf(event.target);
    if (!box || box.isOpen || event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    (boxes[boxes.indexOf(box) + 1]?.field ?? byId("save")).focus();
  });

  const picker = element("input", { type: "file", accept: ".txt,text/plain", hidden: true });
  form.after(picker);
  byId("load").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    const [file] = picker.files;
    const reader = new FileReader(); // unlike file.text(), it reads UTF-16 too
    reader.onloadend = () => {
      picker.value = ""; // so that the same file can be chosen again
      load(sheet, boxes, file.name, reader.result ?? "").forEach(keep);
    };
    if (file) reader.readAsText(file.slice(0, 1_000_000));
  });
}
