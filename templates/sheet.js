const form = document.getElementById("answers");
const { student, variant } = form.dataset;
const draft = `backprop-kit ${student} ${variant}`;
const names = [...new Set([...form.elements].map((box) => box.name).filter(Boolean))];
const answers = () => names.map((name) => [name, form.elements[name].value.trim()]);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const lines = [
    ...(student ? [`# student: ${student}`] : []),
    `# variant: ${variant}`,
    ...answers().map(([name, value]) => `${name} = ${value}`),
  ];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([lines.join("\n") + "\n"], { type: "text/plain" }));
  link.download = `${student || "answers-" + variant}.txt`;
  link.click();
});

// Enter moves on to the next box, where a browser would save a half-finished sheet.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.tagName === "BUTTON") return;
  event.preventDefault();
  const boxes = [...form.elements].filter((box) => box.tagName !== "FIELDSET");
  boxes[boxes.indexOf(event.target) + 1].focus();
});

// Last, because a browser may refuse storage, and saving has to work even then.
form.addEventListener("input", () => localStorage.setItem(draft, JSON.stringify(answers())));
for (const [name, value] of JSON.parse(localStorage.getItem(draft) ?? "[]")) {
  form.elements[name].value = value;
}
