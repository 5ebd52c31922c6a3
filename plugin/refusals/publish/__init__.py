"""Turns a catalog and its verification report into the files of a site.

Nothing here runs an example or writes a file. The MkDocs plugin, `refusals export`, `refusals guide` and the runtime
ask for text or bytes, and store or serve them. The modules, in the order in which data flows:

1. Join the catalog to its results.
   - `site_content` holds both, and finds an entry's examples and the links between entries. Start reading here.
   - `excluded_entries` takes out the entries that a site does not publish.
   - `example_view` has each step of an example beside its replies, and `example_view_builder` makes that view.
   - `verification` works out what may be claimed about an example, such as "Verified on `api`".
   - `claim_marks` says the same of each claim of an entry: "proven" or "not checked".
2. Decide where things go.
   - `outline` lists the pages and their paths.
   - `site_urls` makes the links between published files, and `edit_links` those to an entry's source.
3. Show calls and replies, in the same way for every format.
   - `code_blocks` turns a call or a reply into a block of code. A new kind of step gets its own display here.
   - `shell` and `curl` write a call as a command that a reader can copy.
   - `run_values` puts the values of the verified run into the calls, and `rewriting` changes a step's variables.
   - `scripts` writes a whole example as a script that a reader can run.
4. Write each format.
   - HTML: `panels` lays out an example, `highlight` and `file_highlight` colour its code, and `pages` fills in the
     Jinja files of `templates/`, which `templating` loads. `assets/` has the style sheet and the script.
   - Markdown: `markdown_version` writes an entry and `markdown_examples` its examples, whose refusals
     `markdown_replies` shortens. `llms` writes the lists of links for agents. `commonmark` escapes text, and
     `markdown_scan` keeps changes out of the code in an author's Markdown. `slash_blocks` finds the `///` blocks.
   - JSON: `json_documents` defines and fills the documents. `json_members` derives most of their members from the
     catalog's keys, so a new key needs no edit here. `schemas` describes both those documents and the user's files.
   - Search: `search_data` writes the data for the site's own search, and the rows that the script in `assets/find/`
     compares with a query. `find/start.js` starts that script.
5. Collect the files.
   - `static_files` yields every file that is not a page. A host gets the pages from `pages.Renderer`, and renders the
     Markdown in them itself.

`refusals guide ID` imports `markdown_version` and must start quickly. So this file imports nothing, and the Markdown
modules import none of the HTML or JSON ones.
"""
