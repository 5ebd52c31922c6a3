// Starts the index's filter, the 404 page's suggestions and the search box. Pages can be read without any of them.

// An exported page loads this script again each time that it is shown.
if (!customElements.get("refusals-filter")) {
  customElements.define("refusals-filter", Filter);
  customElements.define("refusals-suggest", Suggestions);
  startSiteSearch();
}
