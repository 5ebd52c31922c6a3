// Material takes each link whose `rel` is exactly "alternate" for a translation, and fetches a sitemap beside it.
for (const link of document.querySelectorAll("link[rel=alternate]:is([type='text/markdown'], [type='application/json'])")) {
  link.relList.add("nofollow");
}

// The copy buttons, and the memory of the switch. Pages can be read without them.
(() => {
  "use strict";
  // An exported page loads this script again each time that it is shown.
  if (document.documentElement.classList.contains("rf-js")) return;
  document.documentElement.classList.add("rf-js");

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

  document.addEventListener("click", async (event) => {
    const button = event.target.closest?.(".rf-copy-page");
    if (!button) return;
    const address = button.dataset.rfText;
    try {
      // Safari allows a copy only during the click, so the clipboard gets a promise of the text.
      await navigator.clipboard.write([new ClipboardItem({ "text/plain": fetchText(address) })]);
    } catch {
      // The reader can still copy it from there.
      location.assign(address);
      return;
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy as Markdown"), 1500);
  });

  async function fetchText(address) {
    const response = await fetch(address);
    if (!response.ok) throw new Error(response.statusText);
    return new Blob([await response.text()], { type: "text/plain" });
  }

  // An element is connected on each page, also where a theme loads pages without a reload.
  customElements.define("refusals-switch", class extends HTMLElement {
    connectedCallback() {
      this.onchange = (event) => storage()?.setItem("refusals-calls", event.target.value);
      // While the page is being parsed, the buttons come after this call.
      if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", () => this.restore());
      else this.restore();
    }

    restore() {
      const chosen = storage()?.getItem("refusals-calls");
      for (const input of this.querySelectorAll("input")) if (input.value === chosen) input.checked = true;
    }
  });

  function storage() {
    try {
      return localStorage;
    } catch {
      // The reader has blocked it.
      return null;
    }
  }
})();
