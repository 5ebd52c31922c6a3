title: Ledger
executor: module
executors:
  module:
    <<: &ledger
      uses: python
      code_at: json.code
      guards: [version]
      preload: [asyncio, pathlib]
    target: ledger
    readback: {tool: listing}
    files: {seed.txt: one}
    setup: sh -c "printf +two >> seed.txt"
    env: {LEDGER_MODE: "${env.NO_SUCH_MODE:-test}"}
  async: {<<: *ledger, target: "ledger:opened"}
  reworded: {<<: *ledger, target: "ledger:reworded"}
  strict: {<<: *ledger, target: ledger, every_refusal: {contains: guide}}
  elsewhere: {<<: *ledger, target: ledger, message_at: json.code, code_regex: '^too_(\w+)'}
  exiting: {<<: *ledger, target: ledger, refuses_with: SystemExit}
