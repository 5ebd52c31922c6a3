title: Health data has its own archiving procedure
kind: detour
status: 422
message: Dataset {dataset} holds health data ({health_columns}) and is not ready for the archive.
why: Nothing in the archive can be edited, so what protects these people must be done first.
procedure:
  - Health data is kept for 3 years at most. If your user wants longer, ask them before you change anything.
  - "Read these sections of the manual with `guide`: {sections}."
  - Do what each one says. Removing columns and archiving cannot be undone.
  - Call `archive_dataset` again, with `years` of 3 or fewer.
landed: nothing
retry: after_fix
does_not_mean: The dataset cannot be archived, or should be deleted.
fields:
  health_columns: The columns that were recognised as health data.
  identifying: The columns that say who a record is about.
  sections: The sections of the manual whose conditions are not yet met.
see: [topic.archival, topic.special_cases#detours]
tags: [archive, policy]
examples:
  - title: Archive last year's injury log
    setup:
      tool: archive_dataset
      args: {dataset: parts-orders-2025}
      expect: {json: {state: archived, keep_until: 2036-12-31}}
      note: "The ordinary case: a dataset with no health data takes one call."
    before:
      tool: archive_dataset
      args: {dataset: workshop-injuries-2025}
      save: {identifying: json.identifying}
      expect:
        json: {sections: ["topic.archival#retention", "topic.archival#consent", "topic.archival#identifiers"]}
    readback: {tool: read_dataset, args: {dataset: workshop-injuries-2025}}
    after:
      - tool: record_consent
        args: {dataset: workshop-injuries-2025, reference: EXAMPLE-REF}
        note: Ask your user for the real reference.
      - {tool: drop_columns, args: {dataset: workshop-injuries-2025, columns: "${identifying}"}}
      - tool: archive_dataset
        args: {dataset: workshop-injuries-2025, years: 3}
        expect: {json: {state: archived, keep_until: 2029-12-31}}
