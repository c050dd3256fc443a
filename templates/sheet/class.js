// The two forms of an id that class_page.py seals a sheet under.
const exactly = (id) => `=${id.trim().toUpperCase()}`;
const loosely = (id) =>
  `~${id.normalize("NFKC").toUpperCase().replace(/[\p{Z}\p{C}]/gu, "").replace(/(^|[^0-9])0+(?=[0-9])/g, "$1")}`;

async function enter(id) {
  const sheet = (await unseal(exactly(id))) ?? (await unseal(loosely(id)));
  byId("unknown").hidden = Boolean(sheet);
  if (!sheet || byId("entrance").hidden) return;
  byId("problems").innerHTML = sheet.problems;
  for (const image of document.querySelectorAll("[data-image]")) image.src = IMAGES[image.dataset.image];
  byId("student").textContent = sheet.student;
  byId("variant").textContent = byId("variant").textContent.replace("{code}", sheet.variant);
  byId("entrance").hidden = true;
  byId("whose").hidden = byId("answers").hidden = false;
  byId("whose").focus();
  openSheet(sheet);
  history.replaceState({ id }, ""); // a reload comes back here, and a new tab asks again
}

byId("open").addEventListener("click", (event) => {
  event.preventDefault();
  enter(byId("typed-id").value);
});
byId("leave").addEventListener("click", () => {
  history.replaceState(null, "");
  location.reload();
});
if (history.state?.id) enter(history.state.id);
