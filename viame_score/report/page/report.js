const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const every = (selector) => Array.from(document.querySelectorAll(selector));

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const rows = Array.from(body.rows, (row) => {
    const text = row.cells[heading.cellIndex].textContent;
    return { row, text, number: parseFloat(text.replaceAll(",", "")) };
  });
  // An undefined value goes last in either direction.
  const byNumber = (a, b) => isNaN(a.number) - isNaN(b.number) || sign * (a.number - b.number) || 0;
  rows.sort(heading.matches(".words") ? (a, b) => sign * byName(a.text, b.text) : byNumber);
  body.replaceChildren(...rows.map(({ row }) => row));
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
}

// Every value at every stop is already in the page, so the slider only looks them up.
function connect(slider) {
  const thresholds = JSON.parse(slider.dataset.thresholds);
  const cells = every("[data-values]").map((cell) => [cell, JSON.parse(cell.dataset.values)]);
  const marks = every("[data-stops]").map((mark) => [mark, JSON.parse(mark.dataset.stops)]);
  function show() {
    const stop = slider.valueAsNumber;
    document.getElementById("chosen").value = thresholds[stop];
    slider.setAttribute("aria-valuetext", thresholds[stop]);
    for (const [cell, values] of cells) cell.textContent = values[stop];
    for (const [mark, places] of marks) {
      const [x, y] = places[stop] ?? [0, 0];
      mark.setAttribute("cx", x);
      mark.setAttribute("cy", y);
      mark.setAttribute("r", places[stop] ? 5 : 0);
    }
  }
  slider.addEventListener("input", show);
  for (const button of every("[data-stop]")) {
    button.addEventListener("click", () => {
      slider.value = button.dataset.stop;
      show();
    });
  }
  show();
}

const dialog = document.querySelector("dialog");
function enlarge(figure) {
  const copy = figure.cloneNode(true);
  const button = copy.querySelector(".enlarge");
  button.replaceWith(button.firstElementChild);
  dialog.lastElementChild.replaceChildren(copy);
  dialog.showModal();
}

every("#slider").forEach(connect);
for (const button of every(".sortable thead [role=button]")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    button.click();
  });
}
for (const button of every(".show-all")) {
  button.addEventListener("click", () => {
    button.previousElementSibling.classList.remove("long");
    button.remove();
  });
}
// Paper cannot be clicked, so it gets the numbers behind the charts.
addEventListener("beforeprint", () => every(".numbers").forEach((part) => (part.open = true)));
for (const button of every(".enlarge")) {
  button.addEventListener("click", () => enlarge(button.closest("figure")));
}
dialog.addEventListener("click", () => dialog.close());
