# Model-written and model-labelled, before the search was tuned. Never choose a setting by its result on this set.
# An answer is right if it holds one of the question's phrases.
catalog: examples/meilisearch/catalog
answerable:
  How do I rename an index?: [create an empty index with the new uid]
  Which characters are allowed in an index uid?: [Use only ASCII letters]
  Can an email address be a document id?: [an email address or a decimal number]
  How does Meilisearch guess the primary key?: [name ends in `id`]
  Can I use a composite primary key made of two fields?: [no keys made of several fields]
  How do I change the primary key of an index that has documents?: [fill a new index and swap, Build the new index]
  Does a 202 mean that my write worked?: [Only its task says whether it worked]
  If one document is bad, are the others stored?: [all of its documents or none, fails the whole, stops every document]
  How do I reindex without downtime?: [Build the new index, fill a new index and swap]
  How do I delete all documents in an index?: ["DELETE /indexes/{uid}/documents"]
  What is the maximum payload size?: [100 MB]
  Which formats can I upload documents in?: ["JSON, NDJSON or CSV"]
  How do I use a tab as the CSV delimiter?: ["%09"]
  How do I create an API key that never expires?: ["`null`"]
  Can I add an action to an existing key?: [Create a key with the actions]
  How do I send the API key?: ["Authorization: Bearer KEY"]
  Which routes work without a key?: ["`/health`"]
  Why can't I sort by price?: [sortableAttributes]
  Why does filtering on genre fail?: [filterableAttributes]
  What matching strategies are there?: [There are two strategies]
  How do I turn on an experimental feature?: [PATCH /experimental-features]
  How do I write a custom ranking rule?: ["attribute:asc"]
  Do synonyms work in both directions?: [Synonyms go one way]
  What should the _geo field look like?: ["`lat` and `lng`"]
  What statuses can a task have?: ["`enqueued`, `processing`"]
  What date format do task filters take?: [YYYY-MM-DD]
  Can I give a range of task uids?: [It has no ranges]
  How do I set the page size?: [hitsPerPage]
  I just added a document and cannot read it back: [can be read only after]
  How do I list all documents?: [Raise `offset`]
unanswerable:
  # Near the catalog's subject.
  - How do I highlight matches in search results?
  - How do I configure stop words?
  - How do I create a snapshot or a dump?
  - How do I generate a tenant token?
  - How much memory does indexing use?
  - Can a webhook tell me when a task finishes?
  - How do I rotate the master key?
  # Far from it.
  - How do I pay an invoice?
  - What is the capital of France?
  - How do I rebase a git branch?
