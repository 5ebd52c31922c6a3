// The index's filter and the 404 page's suggestions. Pages can be read without any of it.
(() => {
  "use strict";
  if (customElements.get("refusals-filter")) return;

  const ROWS_AT_FIRST = 50;

  // A message pasted from a log or a JSON body has lost its line breaks and gained escapes.
  const normalize = (text) =>
    text
      .replace(/\\u([0-9a-f]{4})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
      .replace(/\\+[nrt]/g, " ")
      .replace(/\\/g, "")
      .replace(/\s+/g, " ")
      .trim()
      .toLowerCase();
  const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

  // Fetches the rows that search_data.py wrote, and adds the texts that a query is compared with.
  async function loadRows(link) {
    const response = await fetch(link.href);
    if (!response.ok) throw new Error(`${link.href}: ${response.status}`);
    const rows = await response.json();
    for (const row of rows) {
      row.source = link.href;
      row.names = [row.code, row.name, row.type, ...(row.aliases ?? [])].filter(Boolean).map(normalize);
      row.wordings = (row.wordings ?? []).map((wording) => wording.map((texts) => texts.map(normalize)));
      row.heading = normalize(`${row.title} ${row.names.join(" ")}`);
      row.messageText = row.wordings.flat(2).join(" ");
      row.allText = `${row.heading} ${row.messageText} ${[row.statuses, row.kind, row.tags, row.words].join(" ").toLowerCase()}`;
    }
    return rows;
  }

  // Fills the list with a copy of the template for each row.
  function renderRows(list, template, rows) {
    const items = rows.map((row) => {
      const item = template.content.firstElementChild.cloneNode(true);
      const link = item.querySelector("a");
      const file = location.pathname.endsWith("/index.html") ? "index.html" : "";
      link.href = new URL(`../${row.name}/${file}`, row.source);
      link.textContent = row.title;
      const facts = [row.code, row.status, row.kind, row.retired && "retired"];
      [...item.querySelector(".rf-meta").children].forEach((cell, index) => (cell.textContent = facts[index] ?? ""));
      item.querySelector(".rf-gist").textContent = row.gist ?? "";
      return item;
    });
    list.replaceChildren(...items);
  }

  // How many characters of the pieces the text holds, in order. Zero unless it holds them all.
  function matchedLength(text, pieces) {
    let position = 0;
    for (const piece of pieces) {
      position = text.indexOf(piece, position);
      if (position < 0) return 0;
      position += piece.length;
    }
    return pieces.join("").length;
  }

  // How many characters of one wording the text holds: of its message's pieces, and of its `contains`.
  function wordingLength(text, [pieces, contains]) {
    const quoted = contains.every((part) => text.includes(part)) ? contains.join("").length : 0;
    return matchedLength(text, pieces) + quoted;
  }

  // Whether the name is in the text as a whole word.
  function containsName(text, name) {
    for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
      if (!/[\w-]/.test((text[at - 1] ?? "") + (text[at + name.length] ?? ""))) return true;
    }
    return false;
  }

  // How well a row fits: an exact name is best, then a pasted message or name, then all the typed words.
  function score(row, query, words) {
    if (row.names.includes(query)) return 1e6;
    const message = Math.max(0, ...row.wordings.map((wording) => wordingLength(query, wording)));
    // A name that is a plain word, such as "missing", may be in a paste by chance.
    const name = row.names.find((name) => containsName(query, name));
    const named = name ? (/^[a-z]+$/.test(name) ? 5 : 30) + name.length : 0;
    if (message || named) return 100 + message + named;
    if (!words.length || !words.every((word) => row.allText.includes(word))) return 0;
    const inHeading = words.filter((word) => row.heading.includes(word)).length / words.length;
    const inName = row.names.some((name) => name.includes(query));
    return 1 + inHeading + 3 * inName + 2 * row.heading.includes(query) + row.messageText.includes(query);
  }

  // The rows that `rate` gives more than zero, best first.
  function ranked(rows, rate) {
    const scored = rows.map((row) => [rate(row), row]).filter(([points]) => points > 0);
    return scored.sort((a, b) => b[0] - a[0]).map(([, row]) => row);
  }

  // For part of a message, or one whose wording has changed: the rows that share most words with it.
  function byCommonWords(rows, words) {
    const wanted = new Set(words.filter((word) => word.length > 2));
    return ranked(rows, (row) => {
      row.messageWords ??= [...new Set(wordsOf(row.messageText || row.heading))].filter((word) => word.length > 2);
      const shared = row.messageWords.filter((word) => wanted.has(word)).length;
      const enough = shared >= 2 && shared >= Math.min(wanted.size, row.messageWords.length) / 2;
      return enough ? shared + shared / row.messageWords.length : 0;
    }).slice(0, 10);
  }

  // How many characters must be added, removed or replaced to turn one text into the other.
  function editDistance(a, b) {
    let above = Array.from({ length: b.length + 1 }, (_, index) => index);
    for (let i = 1; i <= a.length; i++) {
      const line = [i];
      for (let j = 1; j <= b.length; j++) {
        line[j] = Math.min(above[j] + 1, line[j - 1] + 1, above[j - 1] + (a[i - 1] !== b[j - 1]));
      }
      above = line;
    }
    return above[b.length];
  }

  // For a typo in a code: the rows with a name that is nearly this one.
  function bySimilarName(rows, text) {
    const bare = (name) => wordsOf(name).join("");
    const wanted = bare(text).slice(0, 80);
    if (!wanted) return [];
    const allowed = Math.max(1, Math.floor(wanted.length / 3));
    const similarity = (name) => {
      const typos = Math.abs(name.length - wanted.length) <= allowed ? editDistance(wanted, name) : Infinity;
      if (typos <= allowed) return 1 + allowed - typos;
      return Math.min(name.length, wanted.length) > 3 && (name.includes(wanted) || wanted.includes(name)) ? 0.5 : 0;
    };
    return ranked(rows, (row) => Math.max(...(row.bareNames ??= [...new Set(row.names.map(bare))]).map(similarity))).slice(0, 5);
  }

  // An element is connected before the parser has reached its children.
  const documentParsed = () =>
    document.readyState === "loading" && new Promise((done) => addEventListener("DOMContentLoaded", done));

  // <refusals-filter>, on the first page of an index.
  class Filter extends HTMLElement {
    async connectedCallback() {
      await documentParsed();
      this.form = this.querySelector("form");
      this.status = this.querySelector(".rf-count");
      this.total = this.status.textContent;
      this.form.onsubmit = async (event) => {
        event.preventDefault();
        await this.update();
        this.querySelector(".rf-found:not([hidden]) a")?.click();
      };
      this.form.oninput = () => this.update();
      this.form.addEventListener("focusin", () => this.rows());
      this.querySelector(".rf-more").onclick = () => this.update(this.limit + ROWS_AT_FIRST * 4);
      const given = new URLSearchParams(location.search);
      for (const field of this.form.elements) field.value = given.get(field.name) ?? field.value;
      if ([...this.form.elements].some((field) => field.value)) this.update();
    }

    rows() {
      return (this.loading ??= loadRows(this.querySelector(".rf-data")).catch(() => (this.loading = null)));
    }

    async update(limit = ROWS_AT_FIRST) {
      const rows = await this.rows();
      if (!rows) return void (this.status.textContent = "The filter could not load its data.");
      const { filter, kind, status, tag } = Object.fromEntries(new FormData(this.form));
      const query = normalize(filter).slice(0, 4000);
      const words = [...new Set(wordsOf(query))];
      const chosen = rows.filter(
        (row) => (!kind || row.kind === kind) && (!status || row.statuses?.includes(status)) && (!tag || row.tags?.includes(tag)),
      );
      let found = query ? ranked(chosen, (row) => score(row, query, words)) : chosen;
      let count = `${found.length.toLocaleString("en")} of ${this.total}`;
      if (!found.length) {
        found = query.includes(" ") ? byCommonWords(chosen, words) : bySimilarName(chosen, query);
        count = found.length ? "No exact match. The closest:" : "Nothing matches. Try fewer words, or the code alone.";
      }
      const active = Boolean(query || kind || status || tag);
      const list = this.querySelector(".rf-found");
      this.limit = limit;
      this.status.textContent = active ? count : this.total;
      renderRows(list, this.querySelector("template"), active ? found.slice(0, limit) : []);
      list.hidden = !active;
      this.querySelector(".rf-more").hidden = !active || found.length <= limit;
      this.parentElement.querySelector(".rf-listing").hidden = active;
    }
  }

  // <refusals-suggest>, on the 404 page.
  class Suggestions extends HTMLElement {
    async connectedCallback() {
      await documentParsed();
      const path = location.pathname.replace(/(\/index)?\.(html|md|txt|json)$|\/+$/, "");
      let last = path.slice(path.lastIndexOf("/") + 1);
      try {
        last = decodeURIComponent(last);
      } catch {
        // A stray % is matched as it stands.
      }
      const loaded = await Promise.allSettled([...this.querySelectorAll(".rf-data")].map(loadRows));
      const found = bySimilarName(loaded.flatMap((result) => result.value ?? []), normalize(last));
      renderRows(this.querySelector("ul"), this.querySelector("template"), found);
      this.querySelector("div").hidden = !found.length;
    }
  }

  customElements.define("refusals-filter", Filter);
  customElements.define("refusals-suggest", Suggestions);
})();
