site_name: Meilisearch errors (unofficial)
site_url: !ENV [SITE_URL, "http://127.0.0.1:8000/"]
copyright: Not affiliated with Meilisearch.

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.indexes]

plugins:
  - search
  - refusals

nav:
  - Home: index.md
  - Errors: refusal/
  - Topics: topic/
