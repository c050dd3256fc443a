// The address holds the form as it is typed, so that a reload loses nothing.
const form = document.getElementById("checker");
form.addEventListener("input", () => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`);
});
