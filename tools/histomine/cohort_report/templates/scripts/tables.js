// Each table has its first rows as HTML and the rest as JSON.
const collator = new Intl.Collator(undefined, { numeric: true });
const MORE_ROWS = 100;

function compare(a, b, numeric, direction) {
  if (!numeric) return direction * collator.compare(a, b);
  const [x, y] = [a, b].map((text) => parseFloat(text.replaceAll(",", "")));
  return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : direction * (x - y); // missing values go last
}

function cellContent(text, holds) {
  const asPatient = holds !== "slide" && SLIDES_OF.get(text)?.[0];
  const slide = asPatient || (holds !== "patient" && SLIDES.get(text));
  if (slide && ["patient", "slide", "id"].includes(holds)) return [button(text, () => viewer.open(slide))];
  const words = holds === "feature" && FEATURE_WORDS.get(text);
  return words ? [text, " ", element("small", {}, words)] : [text];
}

class PageTable {
  words = [];

  constructor(figure) {
    this.figure = figure;
    this.title = one("h3", figure).textContent;
    this.headings = all("th", figure);
    this.first = all("tbody tr", figure).map((row) => [...row.cells].map((cell) => cell.textContent));
    this.limit = this.first.length;
    this.total = Number(figure.dataset.rows);
    this.headings.forEach((heading, column) => (heading.onclick = () => this.sort(column)));
    one(".more", figure).onclick = () => {
      this.limit += MORE_ROWS;
      this.draw();
    };
    one(".unfilter", figure).onclick = () => this.filter([]);
    one(".unfold", figure)?.addEventListener("click", () => figure.classList.remove("folded"));
    this.show(this.first, this.total);
  }

  get rows() {
    return (this.parsed ??= this.first.concat(JSON.parse(one("script.rows", this.figure).text)));
  }

  // The rows that hold every word; first those in which the words are a whole cell.
  matching(words) {
    if (!words.length) return this.rows;
    const spelt = (cell) => `${cell} ${FEATURE_WORDS.get(cell) ?? ""}`;
    this.texts ??= new Map(this.rows.map((row) => [row, row.map(spelt).join(" ").toLowerCase()]));
    const found = this.rows.filter((row) => words.every((word) => this.texts.get(row).includes(word)));
    const isExact = (row) => row.some((cell) => cell.toLowerCase() === words.join(" "));
    return found.filter(isExact).concat(found.filter((row) => !isExact(row)));
  }

  line(row) {
    const cells = row.map((text, column) => {
      const { className, dataset } = this.headings[column];
      return element("td", { className }, ...cellContent(text, dataset.holds));
    });
    return element("tr", {}, ...cells);
  }

  show(rows, found) {
    one("tbody", this.figure).replaceChildren(...rows.map((row) => this.line(row)));
    const filter = this.words.length ? ` with “${this.words.join(" ")}”` : "";
    one("output", this.figure).value = `${commas(rows.length)} of ${commas(found)} rows${filter}`;
    one(".more", this.figure).hidden = found <= rows.length;
    one(".unfilter", this.figure).hidden = !filter;
    one(".controls", this.figure).hidden = found <= rows.length && !filter;
  }

  draw() {
    const found = this.matching(this.words);
    this.show(found.slice(0, this.limit), found.length);
  }

  filter(words) {
    this.words = words;
    this.figure.classList.remove("folded");
    this.draw();
  }

  sort(column) {
    const heading = this.headings[column];
    const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of this.headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    this.rows.sort((a, b) => compare(a[column], b[column], heading.classList.contains("number"), direction));
    this.draw();
  }
}

const TABLES = all("figure.table").map((figure) => new PageTable(figure));
