import { forget, load, save, showSkills } from "./memory.js";

const form = document.getElementById("next");
const { level = {}, notation = {} } = form.elements; // an assignment fixes both
const settings = load("settings");
level.value = settings.level ?? level.value;
notation.value = settings.notation ?? notation.value;
form.addEventListener("change", () => save("settings", { level: level.value, notation: notation.value }));

addEventListener("pageshow", () => showSkills(document));
showSkills(document);

document.getElementById("forget").addEventListener("click", ({ target }) => {
  if (!confirm(target.dataset.question)) return;
  forget();
  showSkills(document);
});
