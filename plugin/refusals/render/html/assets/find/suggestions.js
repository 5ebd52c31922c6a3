// <refusals-suggest>, on the 404 page. Its markup is in not_found.html.

class Suggestions extends HTMLElement {
  async connectedCallback() {
    await documentParsed();
    const addresses = [...this.querySelectorAll(".rf-data")].map((link) => link.href);
    const rows = await loadAllRows(addresses);
    const found = rowsWithSimilarName(rows, normalize(requestedName()));
    renderRows(this.querySelector("ul"), this.querySelector("template"), found);
    this.querySelector("div").hidden = !found.length;
  }
}

// The last part of the address, without a file's ending.
function requestedName() {
  const path = location.pathname.replace(/(\/index)?\.(html|md|txt|json)$|\/+$/, "");
  const name = path.slice(path.lastIndexOf("/") + 1);
  try {
    return decodeURIComponent(name);
  } catch {
    // A stray % is matched as it stands.
    return name;
  }
}
