"""Turns a catalog and its verification report into the files of a site.

Nothing here runs an example or writes a file. The MkDocs plugin, `refusals export`, `refusals guide` and the runtime
ask for text or bytes, and store or serve them. The modules, in the order in which data flows:

1. Join the catalog to its results.
   - `site_content` holds both, and finds an entry's examples and the links between entries. Start reading here.
   - `excluded_entries` takes out the entries that a site does not publish.
   - `steps` lists an example's steps in running order, each with its label, its call as it is sent, and its replies.
     Every format reads that list, and none works out a label or an order by itself.
   - `example_view` holds that list, puts in the values of the verified run, and says where they come from.
   - `wordings` collects what a refusal says.
   - `verification` works out what may be claimed about an example: where it passed, and what was checked.
   - `proof` puts that in a reader's words: one line for a page, and a mark on each exception.
2. Decide where things go.
   - `outline` lists the pages and their paths.
   - `site_urls` makes the links between published files, and those to an entry's source.
3. Show calls and replies, in the same way for every format.
   - `code_blocks` turns a call or a reply into a block of code. A new kind of step gets its own display here.
   - `shell` and `curl` write a call as a command that a reader can copy, and `python_code` as Python.
   - `secret_variables` names a variable for each hidden credential.
   - `rewriting` makes a variable of each hidden secret.
4. Write each format, in the packages `html`, `markdown`, `json`, `scripts` and `guide`.
5. Collect the files.
   - `static_files` yields every file that is not a page. A host gets the pages from `html.pages`, and renders the
     Markdown in them itself.

`refusals guide ID` imports `markdown` and must start quickly. So this file imports nothing, and the Markdown
modules import none of the HTML or JSON ones.
"""
