// Copy buttons, the index's filter and the 404 page's suggestions. Pages read fine without any of it.
(() => {
  "use strict";
  document.documentElement.classList.add("rf-js");
  if (customElements.get("refusals-filter")) return;

  const SHOWN = 50;

  document.addEventListener("click", async (event) => {
    const button = event.target.closest?.(".rf-copy");
    if (!button) return;
    const code = button.nextElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
    } catch {
      // The clipboard API is only there on https and localhost.
      getSelection().selectAllChildren(code);
      if (!document.execCommand("copy")) return;
    }
    button.classList.add("rf-copied");
    setTimeout(() => button.classList.remove("rf-copied"), 1500);
  });

  // A message pasted from a log or a JSON body has lost its line breaks and gained escapes.
  const fold = (text) =>
    text
      .replace(/\\u([0-9a-f]{4})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
      .replace(/\\+[nrt]/g, " ")
      .replace(/\\/g, "")
      .replace(/\s+/g, " ")
      .trim()
      .toLowerCase();
  const wordsOf = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

  async function load(link) {
    const response = await fetch(link.href);
    if (!response.ok) throw new Error(`${link.href}: ${response.status}`);
    const rows = await response.json();
    for (const row of rows) {
      row.source = link.href;
      row.names = [row.code, row.name, row.type, ...(row.aliases ?? [])].filter(Boolean).map(fold);
      row.pieces = (row.pieces ?? []).map(fold);
      row.contains = (row.contains ?? []).map(fold);
      row.heading = fold(`${row.title} ${row.names.join(" ")}`);
      row.said = [...row.pieces, ...row.contains].join(" ");
      row.all = `${row.heading} ${row.said} ${[row.status, row.kind, row.tags, row.words].join(" ").toLowerCase()}`;
    }
    return rows;
  }

  function draw(list, template, rows) {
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
  function held(text, pieces) {
    let position = 0;
    for (const piece of pieces) {
      position = text.indexOf(piece, position);
      if (position < 0) return 0;
      position += piece.length;
    }
    return pieces.join("").length;
  }

  function holdsName(text, name) {
    for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1)) {
      if (!/[\w-]/.test((text[at - 1] ?? "") + (text[at + name.length] ?? ""))) return true;
    }
    return false;
  }

  function score(row, query, words) {
    if (row.names.includes(query)) return 1e6;
    const quoted = row.contains.every((part) => query.includes(part)) ? row.contains.join("").length : 0;
    const message = held(query, row.pieces) + quoted;
    // A name that is a plain word, such as "missing", may be in a paste by chance.
    const name = row.names.find((name) => holdsName(query, name));
    const named = name ? (/^[a-z]+$/.test(name) ? 5 : 30) + name.length : 0;
    if (message || named) return 100 + message + named;
    if (!words.length || !words.every((word) => row.all.includes(word))) return 0;
    const inHeading = words.filter((word) => row.heading.includes(word)).length / words.length;
    const inName = row.names.some((name) => name.includes(query));
    return 1 + inHeading + 3 * inName + 2 * row.heading.includes(query) + row.said.includes(query);
  }

  function ranked(rows, rate) {
    const scored = rows.map((row) => [rate(row), row]).filter(([points]) => points > 0);
    return scored.sort((a, b) => b[0] - a[0]).map(([, row]) => row);
  }

  // For part of a message, or one whose wording has drifted: the rows that share most words with it.
  function closest(rows, words) {
    const wanted = new Set(words.filter((word) => word.length > 2));
    return ranked(rows, (row) => {
      row.own ??= [...new Set(wordsOf(row.said || row.heading))].filter((word) => word.length > 2);
      const shared = row.own.filter((word) => wanted.has(word)).length;
      const enough = shared >= 2 && shared >= Math.min(wanted.size, row.own.length) / 2;
      return enough ? shared + shared / row.own.length : 0;
    }).slice(0, 10);
  }

  function distance(a, b) {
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

  // For a slip in a code: the rows with a name that is nearly this one.
  function nearest(rows, text) {
    const bare = (name) => wordsOf(name).join("");
    const wanted = bare(text).slice(0, 80);
    if (!wanted) return [];
    const allowed = Math.max(1, Math.floor(wanted.length / 3));
    const likeness = (name) => {
      const slips = Math.abs(name.length - wanted.length) <= allowed ? distance(wanted, name) : Infinity;
      if (slips <= allowed) return 1 + allowed - slips;
      return Math.min(name.length, wanted.length) > 3 && (name.includes(wanted) || wanted.includes(name)) ? 0.5 : 0;
    };
    return ranked(rows, (row) => Math.max(...(row.bare ??= [...new Set(row.names.map(bare))]).map(likeness))).slice(0, 5);
  }

  // An element is connected before the parser has reached its children.
  const parsed = () =>
    document.readyState === "loading" && new Promise((done) => addEventListener("DOMContentLoaded", done));

  class Filter extends HTMLElement {
    async connectedCallback() {
      await parsed();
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
      this.querySelector(".rf-more").onclick = () => this.update(this.limit + SHOWN * 4);
      const given = new URLSearchParams(location.search);
      for (const field of this.form.elements) field.value = given.get(field.name) ?? field.value;
      if ([...this.form.elements].some((field) => field.value)) this.update();
    }

    rows() {
      return (this.loading ??= load(this.querySelector(".rf-data")).catch(() => (this.loading = null)));
    }

    async update(limit = SHOWN) {
      const rows = await this.rows();
      if (!rows) return void (this.status.textContent = "The filter could not load its data.");
      const { filter, kind, status, tag } = Object.fromEntries(new FormData(this.form));
      const query = fold(filter).slice(0, 4000);
      const words = [...new Set(wordsOf(query))];
      const chosen = rows.filter(
        (row) => (!kind || row.kind === kind) && (!status || `${row.status}` === status) && (!tag || row.tags?.includes(tag)),
      );
      let found = query ? ranked(chosen, (row) => score(row, query, words)) : chosen;
      let count = `${found.length.toLocaleString("en")} of ${this.total}`;
      if (!found.length) {
        found = query.includes(" ") ? closest(chosen, words) : nearest(chosen, query);
        count = found.length ? "No exact match. The closest:" : "Nothing matches. Try fewer words, or the code alone.";
      }
      const active = Boolean(query || kind || status || tag);
      const list = this.querySelector(".rf-found");
      this.limit = limit;
      this.status.textContent = active ? count : this.total;
      draw(list, this.querySelector("template"), active ? found.slice(0, limit) : []);
      list.hidden = !active;
      this.querySelector(".rf-more").hidden = !active || found.length <= limit;
      this.parentElement.querySelector(".rf-listing").hidden = active;
    }
  }

  class Suggest extends HTMLElement {
    async connectedCallback() {
      await parsed();
      const path = location.pathname.replace(/(\/index)?\.(html|md|txt|json)$|\/+$/, "");
      let last = path.slice(path.lastIndexOf("/") + 1);
      try {
        last = decodeURIComponent(last);
      } catch {
        // A stray % is matched as it stands.
      }
      const loaded = await Promise.allSettled([...this.querySelectorAll(".rf-data")].map(load));
      const found = nearest(loaded.flatMap((result) => result.value ?? []), fold(last));
      draw(this.querySelector("ul"), this.querySelector("template"), found);
      this.querySelector("div").hidden = !found.length;
    }
  }

  customElements.define("refusals-filter", Filter);
  customElements.define("refusals-suggest", Suggest);
})();
