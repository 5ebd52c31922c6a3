// Material takes each link whose `rel` is exactly "alternate" for a translation, and fetches a sitemap beside it.
for (const link of document.querySelectorAll("link[rel=alternate]:is([type='text/markdown'], [type='application/json'])")) {
  link.relList.add("nofollow");
}
