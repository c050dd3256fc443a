// Keeps what is typed in the browser's storage. Each box has an entry of its own, so that one tab
// never writes over what was typed in another. Gives a function to call when a box has changed.
function keepDraft(title, boxes, whenRefused) {
  const refused = new Set(); // boxes that are newer than their entry

  function restore() {
    try {
      const whole = new Map(JSON.parse(localStorage.getItem(title))); // as release 0.1 kept it
      for (const box of boxes) {
        const text = localStorage.getItem(`${title} ${box.name}`) ?? whole.get(box.name);
        if (text !== undefined && !refused.has(box)) box.write(text);
      }
    } catch {
      whenRefused();
    }
  }

  function keep(box) {
    try {
      localStorage.setItem(`${title} ${box.name}`, box.read());
      refused.delete(box);
    } catch {
      refused.add(box);
      whenRefused();
    }
  }

  // A tab that was asleep may have missed the news from another.
  for (const event of ["storage", "focus", "pageshow"]) addEventListener(event, restore);
  restore();
  return keep;
}
