// Material takes each link whose `rel` is exactly "alternate" for a translation, and fetches a sitemap beside it.
for (const link of document.querySelectorAll("link[rel=alternate]:is([type='text/markdown'], [type='application/json'])")) {
  link.relList.add("nofollow");
}

// The copy buttons. Pages can be read without them.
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
})();
