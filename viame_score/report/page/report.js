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
  slider.addEventListener("change", fitTables);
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

// A table that is too wide becomes cards, since one that scrolls cuts its numbers.
function fitTables() {
  const tables = every(".scroll > table");
  tables.forEach((table) => table.classList.remove("stacked"));
  for (const table of tables.filter((one) => one.offsetWidth > one.parentElement.offsetWidth + 1)) {
    const headings = Array.from(table.tHead.rows[0].cells, (cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("tbody > tr > *")) {
      cell.dataset.label = headings[cell.cellIndex];
    }
    table.classList.add("stacked");
  }
}

// A copy of a drawing that needs no style sheet.
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-linecap", "font-size"];
function painted(drawing) {
  const copy = drawing.cloneNode(true);
  const copies = copy.querySelectorAll("*");
  drawing.querySelectorAll("*").forEach((part, number) => {
    const style = getComputedStyle(part);
    for (const name of PAINT) copies[number].setAttribute(name, style.getPropertyValue(name));
    if (part.matches("text")) copies[number].removeAttribute("stroke");
  });
  return Array.from(copy.children);
}

// A chart as an SVG file, with its title above and its legend below.
function standalone(figure) {
  const plot = figure.querySelector(":scope > svg");
  const page = getComputedStyle(document.body);
  const make = (tag, attributes, ...children) => {
    const element = document.createElementNS(plot.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.append(...children);
    return element;
  };
  const words = (text, x, y) => make("text", { x, y, fill: page.color, "font-size": 12 }, text);
  const title = figure.querySelector("figcaption").textContent.match(/\S.{0,60}(?=\s|$)|\S{1,61}/g) ?? [];
  const parts = title.map((line, number) => words(line, 8, 18 + 16 * number));
  let height = 16 * title.length + 10;
  parts.push(make("g", { transform: `translate(0 ${height})` }, ...painted(plot)));
  const { width } = plot.viewBox.baseVal;
  height += plot.viewBox.baseVal.height;
  for (const entry of figure.querySelectorAll(".legend li")) {
    const key = painted(entry.querySelector("svg"));
    parts.push(make("g", { transform: `translate(8 ${height})` }, ...key, words(entry.textContent, 32, 10)));
    height += 17;
  }
  const paper = make("rect", { width, height, fill: page.backgroundColor });
  const whole = make("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "sans-serif" }, paper, ...parts);
  return `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(whole))}`;
}

async function save(kind) {
  const link = Object.assign(document.createElement("a"), { download: `chart.${kind}` });
  link.href = standalone(dialog.querySelector("figure"));
  if (kind === "png") {
    const image = Object.assign(new Image(), { src: link.href });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 4 * image.width, height: 4 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    link.href = canvas.toDataURL();
  }
  link.click();
}

fitTables();
addEventListener("resize", fitTables);
document.addEventListener("toggle", fitTables, true);
for (const button of every(".save")) button.addEventListener("click", () => save(button.value));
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
    fitTables();
  });
}
// Paper cannot be clicked, so it gets the numbers behind the charts.
addEventListener("beforeprint", () => every(".numbers").forEach((part) => (part.open = true)));
for (const button of every(".enlarge")) {
  button.addEventListener("click", () => enlarge(button.closest("figure")));
}
dialog.addEventListener("click", () => dialog.close());
