// The reader's names, merges and artefacts; the switch that hides outcomes; and enlarged galleries.
const SELECTS_FILLED_AT_ONCE = 150;

class Codeword {
  constructor(card) {
    this.card = card;
    this.book = Number(card.dataset.book);
    this.row = Number(card.dataset.row);
    this.id = card.dataset.codeword;
    this.key = `histomine ${DATA.codebooks[this.book].id} ${this.id}`;
    [this.name, this.merge, this.drop] = ["name", "merge", "drop"].map((part) => one(`[name=${part}]`, card));
    this.applied = this.choices;
  }

  get choices() {
    return JSON.stringify([this.name.value.trim(), this.merge.value, this.drop.checked]);
  }

  set choices(text) {
    const [name, merge, drop] = JSON.parse(text);
    this.fillMerge();
    [this.name.value, this.merge.value, this.drop.checked] = [name, merge, drop];
  }

  get siblings() {
    return BOOKS[this.book];
  }

  // The codeword at the end of its chain of merges.
  get target() {
    return this.merge.value ? this.siblings.find(({ id }) => id === this.merge.value).target : this;
  }

  get title() {
    return `${this.id} ${this.target.name.value}`.trim();
  }

  get colour() {
    return this.target.card.dataset.colour;
  }

  fillMerge() {
    const chosen = this.merge.value;
    const leadsHere = (other) =>
      other === this || (other.merge.value && leadsHere(this.siblings.find(({ id }) => id === other.merge.value)));
    const options = this.siblings.filter((other) => !leadsHere(other)).map(({ title, id }) => new Option(title, id));
    this.merge.replaceChildren(new Option("none", ""), ...options);
    this.merge.value = chosen;
  }

  get csvRow() {
    const { target } = this;
    const isDropped = target.drop.checked;
    const name = target === this ? this.name.value.trim().replace(/^[=+\-@]/, "'$&") : "";
    const merge = target === this || isDropped ? "" : target.id;
    return `${DATA.codebooks[this.book].id},${this.id},"${name.replaceAll('"', '""')}",${merge},${isDropped ? "yes" : ""}`;
  }
}

const CODEWORDS = all(".card").map((card) => new Codeword(card));
const BOOKS = DATA.codebooks.map((_, book) => CODEWORDS.filter((codeword) => codeword.book === book));

// A browser may forbid storage to a page from disk. The choices then last until it is closed.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function showChoices() {
  for (const codeword of CODEWORDS) {
    const { card, target } = codeword;
    card.style.setProperty("--key", codeword.colour);
    card.classList.toggle("dropped", target.drop.checked);
    codeword.name.disabled = codeword.drop.disabled = target !== codeword;
    if (CODEWORDS.length <= SELECTS_FILLED_AT_ONCE) codeword.fillMerge();
  }
  const changed = CODEWORDS.filter((codeword) => codeword.choices !== codeword.applied).length;
  for (const status of all(".naming output")) {
    status.value = changed ? `${changed} changed here, and not yet in the results` : "";
  }
}

for (const codeword of CODEWORDS) {
  // A draft counts only for the run that it was made on: applied names replace it.
  const [madeOn, draft] = JSON.parse(withStorage((storage) => storage.getItem(codeword.key))) ?? [];
  if (madeOn === codeword.applied) codeword.choices = draft;
  codeword.merge.onfocus = () => codeword.fillMerge();
  codeword.card.onchange = codeword.name.oninput = () => {
    withStorage((storage) => storage.setItem(codeword.key, JSON.stringify([codeword.applied, codeword.choices])));
    showChoices();
  };
  one(".enlarge", codeword.card)?.addEventListener("click", ({ target }) => enlarge(codeword.card, target));
}
showChoices();

for (const control of all(".save-names")) {
  const lines = () => ["codebook_id,codeword,name,merge_into,drop", ...CODEWORDS.map(({ csvRow }) => csvRow)];
  control.onclick = () => save("codewords.csv", `\ufeff${lines().join("\r\n")}\r\n`);
}

for (const control of all(".blind-switch")) {
  control.onclick = () => {
    const blind = document.documentElement.classList.toggle("blind");
    history.replaceState(null, "", blind ? "?blind" : location.pathname);
    one(".naming").scrollIntoView();
  };
}

// Every example of a card as it was cut, where the side folder has them.
async function sharpen(card) {
  const examples = await larger(card.dataset.larger);
  if (!examples) return;
  delete card.dataset.larger;
  const shown = one(".examples", card);
  const pattern = shown.firstElementChild;
  examples.forEach(({ label, jpeg, ...dataset }, place) => {
    const example = shown.children[place] ?? shown.appendChild(pattern.cloneNode(true));
    Object.assign(example.dataset, dataset);
    Object.assign(one("img", example), { src: jpeg, alt: label });
    one("span", example).textContent = label;
    one("i", example).style.inset = `${dataset.margin * 100}%`;
  });
}

function enlarge(card, control) {
  control.textContent = card.classList.toggle("large") ? "Shrink" : "Enlarge";
  card.scrollIntoView({ block: "start" });
  sharpen(card);
}
