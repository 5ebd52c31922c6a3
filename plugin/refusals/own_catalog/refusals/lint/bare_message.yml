title: The message can lead to a wrong conclusion
why: >-
  A message that says only "not found" or "invalid" sounds final. `check` no longer reports it, because the author of a
  catalog often cannot change the tool's words.
fix: Run `refusals audit`, which grades each reply and says what to add to it.
retired: {}
