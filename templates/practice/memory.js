// What the browser remembers: the work on each problem, and how each skill is going.
const PREFIX = "backprop-kit practice ";
const STREAK = 3;
const unsaved = new Map(); // where storage is refused, practice goes on until the page is left

export function load(key) {
  try {
    return unsaved.get(key) ?? JSON.parse(localStorage.getItem(PREFIX + key)) ?? {};
  } catch {
    return {};
  }
}

export function save(key, value) {
  try {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

// A table that is read from storage and written to it entry by entry, so that one tab never
// writes over another's work. `older` holds the entries that release 0.1 stored all together.
export const storedTable = (key, older = {}) =>
  new Proxy({}, {
    get: (_, name) => load(`${key} ${name}`).value ?? older[name],
    set(_, name, value) {
      save(`${key} ${name}`, { value });
      return true;
    },
  });

export function forget() {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX)) localStorage.removeItem(key);
  }
}

function change(skill, how) {
  const skills = load("skills");
  save("skills", { ...skills, [skill]: how(skills[skill] ?? { streak: 0, mistakes: [] }) });
}

export const succeeded = (skill) =>
  change(skill, ({ streak, mistakes }) => ({
    streak: streak + 1,
    mistakes: streak + 1 < STREAK ? mistakes : [],
    wonAt: Date.now(),
  }));

// A problem that was begun before a skill's latest success is old news, and cannot undo it.
export const stumbled = (skill, begunAt, made = []) =>
  change(skill, (record) => {
    if (record.streak && begunAt <= (record.wonAt ?? 0)) return record;
    return { streak: 0, mistakes: [...new Set([...made, ...record.mistakes])].slice(0, 3) };
  });

function stateOf(record) {
  if (!record) return "new";
  return record.streak >= STREAK ? "mastered" : record.streak ? "learning" : "trouble";
}

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

const titles = JSON.parse(document.getElementById("titles").textContent);
const tag = (id) => element("span", { className: "tag", textContent: titles[id] ?? id.replaceAll("-", " ") });
export const tags = (ids) => ids.flatMap((id) => [" ", tag(id)]);

// Of the mistakes that a skill remembers, those are shown that `keeps` lets through.
export function showSkills(within, keeps = () => true) {
  const skills = load("skills");
  for (const item of within.querySelectorAll("[data-skill]")) {
    const record = skills[item.dataset.skill];
    item.dataset.state = stateOf(record);
    item.querySelectorAll("i").forEach((dot, n) => dot.classList.toggle("won", n < record?.streak));
    const mistakes = (record?.mistakes ?? []).filter((id) => keeps(item.dataset.skill, id));
    item.querySelector(".tags").replaceChildren(...tags(mistakes));
  }
}

// The server keeps nothing, so a request for a problem says what it should exercise.
document.getElementById("next").addEventListener("formdata", ({ formData }) => {
  for (const [skill, record] of Object.entries(load("skills"))) {
    if (stateOf(record) === "mastered") formData.append("mastered", skill);
    if (stateOf(record) === "trouble") formData.append("trouble", skill);
    for (const id of record.mistakes) formData.append("trouble", `${skill}/${id}`);
  }
});
