// Sorts and searches the list of students. Without scripts it is a plain table.
const list = document.querySelector("#students");
const body = list.tBodies[0];
const rows = [...body.rows];
const headings = [...list.tHead.querySelectorAll("th:has(button)")];
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function sortBy(heading) {
  const descending = heading.getAttribute("aria-sort") === "ascending";
  for (const other of headings) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = heading.classList.contains("number") ? (a, b) => a - b : collator.compare;
  const keyed = rows.map((row) => [row.cells[heading.cellIndex].textContent.trim(), row]);
  // An empty cell is no score, and no 0 either, so it goes last in both directions.
  keyed.sort(([a], [b]) => (a && b ? compare(a, b) * (descending ? -1 : 1) : !a - !b));
  body.replaceChildren();
  for (const [, row] of keyed) body.append(row);
}

const plain = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toUpperCase();

function search(text) {
  const words = plain(text).split(/\s+/);
  for (const row of rows) {
    const cells = plain([...row.cells].map((cell) => cell.textContent).join(" "));
    row.hidden = !words.every((word) => cells.includes(word));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  document.querySelector("#shown").textContent = `${shown} of ${rows.length}`;
}

for (const heading of headings) heading.addEventListener("click", () => sortBy(heading));
document.querySelector("#search").addEventListener("input", (event) => search(event.target.value));
