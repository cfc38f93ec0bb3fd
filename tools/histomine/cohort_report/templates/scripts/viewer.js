// Any slide, large. Positions are in the slide's own units: level-0 pixels from the corner of its bounds.
const PATIENT_WORDS = new Map(DATA.patientWords);
const LONGEST_BAR_PX = 160;

const slideTitle = ({ id, patient }) => (patient && patient !== id ? `${patient}: ${id}` : id);

class Viewer {
  dialog = one("#viewer");
  canvas = one("#viewer canvas");
  pointers = new Map();

  constructor() {
    for (const part of all("[data-part]", this.dialog)) this[part.dataset.part] = part;
    this.chooser.append(...DATA.slides.map((slide) => new Option(slideTitle(slide), slide.id)));
    this.chooser.onchange = () => this.open(SLIDES.get(this.chooser.value));
    this.previous.onclick = () => this.turn(-1);
    this.next.onclick = () => this.turn(1);
    this.layer.onchange = () => this.showLayer((this.wanted = this.layer.value));
    this.strength.oninput = () => this.draw();
    this.closer.onclick = () => this.zoom(2);
    this.further.onclick = () => this.zoom(0.5);
    this.whole.onclick = () => this.fit();
    this.close.onclick = () => this.dialog.close();
    this.listenToCanvas();
    new ResizeObserver(() => this.dialog.open && this.draw()).observe(this.canvas);
  }

  listenToCanvas() {
    const { canvas, pointers } = this;
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom(2 ** (-event.deltaY / (event.deltaMode ? 10 : 300)), event.offsetX, event.offsetY);
    };
    canvas.ondblclick = (event) => this.zoom(2, event.offsetX, event.offsetY);
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.describe(event.offsetX, event.offsetY);
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => pointers.delete(event.pointerId);
    canvas.onpointermove = ({ pointerId, offsetX: x, offsetY: y }) => {
      const before = pointers.get(pointerId);
      if (!before) return this.describe(x, y);
      const other = [...pointers.values()].find((place) => place !== before);
      const distance = ([across, down]) => Math.hypot(across - other[0], down - other[1]) || 1;
      pointers.set(pointerId, [x, y]);
      if (other) this.zoom(distance([x, y]) / distance(before), ...other);
      else this.pan(x - before[0], y - before[1]);
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
      const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
      if (step) this.pan(...step);
      if (factor) this.zoom(factor);
      if (step || factor) event.preventDefault();
    };
  }

  turn(by) {
    this.open(DATA.slides.at((DATA.slides.indexOf(this.slide) + by) % DATA.slides.length));
  }

  // `example` is a gallery's picture, to be seen where it was cut.
  async open(slide, layer = this.wanted, example = null) {
    Object.assign(this, { slide, wanted: layer, pictures: [], example: null, overlay: null, cells: null, maps: slide.maps });
    this.chooser.value = slide.id;
    this.about.textContent = [!isBlind() && PATIENT_WORDS.get(slide.patient), slide.flag].filter(Boolean).join(" ");
    this.readout.value = this.note.textContent = "";
    if (!this.dialog.open) this.dialog.showModal();
    if (slide.jpeg) this.pictures.push(this.picture(slide.jpeg, 0, 0, slide.width, slide.height));
    this.listLayers();
    this.fit();
    if (example) {
      this.example = this.picture(example.jpeg, ...example.box);
      this.fit(...example.box.map((value, place) => (place < 2 ? value - example.box[2] / 4 : 1.5 * value)));
    }
    const first = this.showLayer();
    const sharper = await larger(slide.larger);
    await first;
    if (this.slide !== slide) return;
    for (const tile of sharper?.tiles ?? []) this.pictures.push(this.picture(...tile));
    if (sharper) this.maps = sharper.maps;
    if (slide.larger && !sharper) this.note.textContent = "Sharper with the report's folder beside the page.";
    if (!slide.jpeg) this.note.textContent = "No picture: this slide came as embeddings.";
    await this.showLayer();
  }

  picture(src, ...box) {
    return { image: element("img", { src, onload: () => this.draw() }), box };
  }

  listLayers() {
    const options = this.slide.jpeg ? [new Option("Tissue alone", "")] : [];
    for (const { book, risk } of this.maps) {
      const named = (words) => (DATA.codebooks[book].name ? `${words} (${DATA.codebooks[book].name})` : words);
      if (risk && !isBlind()) options.push(new Option(named("Risk by window"), `${book} risk`));
      options.push(new Option(named("All codewords"), `${book} all`));
      const own = BOOKS[book].filter((codeword) => codeword.target === codeword);
      options.push(...own.map(({ title, row }) => new Option(title, `${book} ${row}`)));
    }
    this.layer.replaceChildren(...options);
    if (options.some(({ value }) => value === this.wanted)) this.layer.value = this.wanted;
  }

  async showLayer() {
    const { slide, maps } = this;
    const chosen = this.layer.value;
    const [book, layer] = chosen.split(" ");
    const map = maps.find((each) => each.book === Number(book)) ?? maps[0];
    const cells = map && (await readCells(map));
    if (this.slide !== slide || this.layer.value !== chosen || this.maps !== maps) return;
    [this.cells, this.overlay] = [cells, layer && paintOverlay(cells, layer)];
    this.riskKey.hidden = layer !== "risk";
    this.strength.disabled = !layer || !slide.jpeg;
    if (layer === "risk") {
      const limit = DATA.codebooks[map.book].riskLimit.toPrecision(2);
      [this.lowest.textContent, this.highest.textContent] = [`−${limit}`, `+${limit}`];
    }
    this.coarse.hidden = !(layer && map.isCoarse);
    this.draw();
  }

  fit(x = 0, y = 0, width = this.slide.width, height = this.slide.height) {
    [this.x, this.y] = [x + width / 2, y + height / 2];
    this.scale = this.fitting(width, height);
    this.draw();
  }

  fitting(width, height) {
    return 0.96 * Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height);
  }

  slidePoint(across, down) {
    const { clientWidth, clientHeight } = this.canvas;
    return [this.x + (across - clientWidth / 2) / this.scale, this.y + (down - clientHeight / 2) / this.scale];
  }

  pan(across, down) {
    this.x = Math.min(Math.max(this.x - across / this.scale, 0), this.slide.width);
    this.y = Math.min(Math.max(this.y - down / this.scale, 0), this.slide.height);
    this.draw();
  }

  zoom(factor, across = this.canvas.clientWidth / 2, down = this.canvas.clientHeight / 2) {
    const [before, whole] = [this.slidePoint(across, down), this.fitting(this.slide.width, this.slide.height)];
    this.scale = Math.min(Math.max(this.scale * factor, whole / 2), Math.max(4 * (this.slide.um ?? 0.25), whole));
    const after = this.slidePoint(across, down);
    this.pan(...after.map((value, axis) => (value - before[axis]) * this.scale));
  }

  describe(across, down) {
    const { cells } = this;
    const at = cells ? cellAt(cells, ...this.slidePoint(across, down)) : -1;
    if (at < 0) return void (this.readout.value = "");
    const risk = cells.risk && !isBlind() ? riskOf(cells, at) : NaN;
    this.readout.value = BOOKS[cells.book][cells.rows[at]].target.title + (isNaN(risk) ? "" : `, risk ${risk.toFixed(1)}`);
  }

  drawScaleBar() {
    this.bar.hidden = !this.slide.um;
    const longest = (LONGEST_BAR_PX * this.slide.um) / this.scale;
    const decade = 10 ** Math.floor(Math.log10(longest));
    const um = decade * [5, 2, 1].find((each) => each * decade <= longest);
    this.bar.style.width = `${(um * this.scale) / this.slide.um}px`;
    this.bar.textContent = um < 1000 ? `${um} µm` : `${um / 1000} mm`;
  }

  // Many tiles arrive at once, and are drawn in one frame.
  draw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      const { canvas, cells } = this;
      [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight].map((side) => side * devicePixelRatio);
      const context = canvas.getContext("2d");
      const [corner, scale] = [this.slidePoint(0, 0), this.scale * devicePixelRatio];
      const place = (image, x, y, width, height) => {
        const edges = [x, y, x + width, y + height];
        const [left, top, right, bottom] = edges.map((edge, at) => Math.round((edge - corner[at % 2]) * scale));
        if (right < 0 || bottom < 0 || left > canvas.width || top > canvas.height) return;
        context.drawImage(image, left, top, right - left, bottom - top);
        return [left, top, right - left, bottom - top];
      };
      context.imageSmoothingQuality = "high";
      for (const { image, box } of this.pictures) if (image.naturalWidth) place(image, ...box);
      const placeExample = () => this.example?.image.naturalWidth && place(this.example.image, ...this.example.box);
      if (!this.overlay?.fades) placeExample(); // under a map, in which it would be a hole
      if (this.overlay) {
        context.globalAlpha = this.slide.jpeg ? this.strength.value : 1;
        context.imageSmoothingEnabled = cells.width * cells.step * scale < this.overlay.width;
        const covered = place(this.overlay, cells.left, cells.top, cells.width * cells.step, cells.height * cells.step);
        if (this.overlay.fades) {
          context.fillStyle = FADE;
          context.rect(0, 0, canvas.width, canvas.height);
          if (covered) context.rect(...covered);
          context.fill("evenodd");
        }
      }
      [context.globalAlpha, context.imageSmoothingEnabled] = [1, true];
      if (this.overlay?.fades) placeExample();
      this.drawScaleBar();
    });
  }
}

const viewer = new Viewer();

one("main").addEventListener("click", async ({ target }) => {
  const picked = target.closest("[data-slide], [data-patient]");
  const slide = picked && (SLIDES.get(picked.dataset.slide) ?? SLIDES_OF.get(picked.dataset.patient)?.[0]);
  if (!slide) return;
  const codeword = CODEWORDS.find(({ card }) => card.contains(picked));
  if (!codeword) return viewer.open(slide, picked.dataset.layer);
  await sharpen(codeword.card);
  const example = { jpeg: one("img", picked).src, box: picked.dataset.box.split(",").map(Number) };
  viewer.open(slide, `${codeword.book} ${codeword.target.row}`, example);
});
