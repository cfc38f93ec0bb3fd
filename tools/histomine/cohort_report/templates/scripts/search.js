// One search over the slides, the codewords, every table and the page's sentences.
const searchBox = one("#search");
const hits = one("#hits");
const ROWS_A_TABLE = 4;
const MOST_LINKS = 12;

function goTo(place) {
  hits.hidden = true;
  place.scrollIntoView({ block: "start" });
}

function linkGroup(title, items, toLink) {
  if (!items.length) return [];
  const rest = items.length > MOST_LINKS ? [`and ${commas(items.length - MOST_LINKS)} more`] : [];
  const links = items.slice(0, MOST_LINKS).map(toLink);
  return [element("h3", {}, title), element("p", { className: "links" }, ...links, ...rest)];
}

function tableGroup(table, words) {
  const found = table.matching(words);
  if (!found.length) return [];
  const showAll = button(`${commas(found.length)} ${found.length > 1 ? "rows" : "row"}`, () => {
    table.filter(words);
    goTo(table.figure);
  });
  const section = one("h2", table.figure.closest("section")).textContent;
  const headings = table.headings.map((each) => element("th", { className: each.className }, each.textContent));
  const lines = found.slice(0, ROWS_A_TABLE).map((row) => table.line(row));
  return [
    element("h3", {}, `${section}: ${table.title} `, showAll),
    element("div", { className: "scroll" }, element("table", {}, element("tr", {}, ...headings), ...lines)),
  ];
}

function search() {
  const words = searchBox.value.toLowerCase().split(/\s+/).filter(Boolean);
  hits.hidden = !words.length;
  if (hits.hidden) return;
  const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
  const isShown = (part) => !(isBlind() && part.closest(".outcome"));
  const tables = TABLES.filter((table) => isShown(table.figure));
  const sentences = all(".findings li, .caution li, figcaption, section .text").filter(isShown);
  const groups = [
    ...linkGroup(
      "Slides",
      DATA.slides.filter((slide) => matches(`${slide.id} ${slide.patient ?? ""}`)),
      (slide) => button(slideTitle(slide), () => viewer.open(slide)),
    ),
    ...linkGroup(
      "Codewords",
      CODEWORDS.filter((codeword) => matches(codeword.title)),
      (codeword) => button(codeword.title, () => goTo(codeword.card)),
    ),
    ...tables.flatMap((table) => tableGroup(table, words)),
    ...linkGroup(
      "In the text",
      sentences.filter((part) => matches(part.textContent)),
      (part) => button((one("h3, a[href]:first-child", part) ?? part).textContent.slice(0, 90), () => goTo(part)),
    ),
  ];
  if (!groups.length) groups.push(element("p", {}, `Nothing on this page matches “${searchBox.value.trim()}”.`));
  const cut = tables.filter((table) => one(".cut", table.figure));
  const notes = cut.map((table) => element("li", {}, `${table.title}. ${one(".cut", table.figure).textContent}`));
  if (cut.length) groups.push(element("h3", {}, "Searched only in part"), element("ul", {}, ...notes));
  hits.replaceChildren(...groups);
}

let typing;
searchBox.oninput = searchBox.onfocus = () => {
  clearTimeout(typing);
  typing = setTimeout(search, 120);
};
searchBox.onkeydown = ({ key }) => key === "Escape" && (hits.hidden = true);
one("main").addEventListener("pointerdown", () => (hits.hidden = true));
