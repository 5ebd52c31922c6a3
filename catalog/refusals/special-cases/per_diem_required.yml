title: Meals abroad are repaid at a daily rate
kind: detour
status: 422
message: Report {report} claims meals in {country} by receipt. Meals abroad are repaid at a daily rate.
why: One rate for each day spares everyone from converting and checking foreign receipts.
procedure:
  - "Call `claim_per_diem` for {country} and these days: {days}. At {rate_usd} USD a day, that is {per_diem_usd} USD."
  - "Call `remove_lines` for these lines: {meal_lines}."
  - Call `submit_report` again.
landed: nothing
retry: after_fix
does_not_mean: The meals will not be repaid, or the report was rejected.
fields:
  meal_lines: The lines to remove.
  days: The days on which those meals were eaten.
  rate_usd: The country's daily rate.
  per_diem_usd: What the traveller gets for those days.
see: [topic.special_cases#detours]
tags: [expenses, policy]
examples:
  - title: Three meals over two days in Osaka
    setup:
      tool: submit_report
      args: {report: EXP-32}
      expect: {json: {state: submitted, total_usd: 236}}
      note: "The ordinary case: a report whose meals were at home goes straight through."
    before:
      tool: submit_report
      args: {report: EXP-31}
      save: {lines: json.meal_lines, days: json.days}
      expect: {json: {rate_usd: 76, per_diem_usd: 152}}
    readback: {tool: read_report, args: {report: EXP-31}}
    after:
      - {tool: claim_per_diem, args: {report: EXP-31, country: Japan, days: "${days}"}}
      - {tool: remove_lines, args: {report: EXP-31, lines: "${lines}"}}
      - tool: submit_report
        args: {report: EXP-31}
        expect: {json: {state: submitted, total_usd: 1392}}
