title: Your role may not use this tool
kind: finding
status: 403
message: "The {role} role may not use {tool}. Roles that may: {allowed_roles}."
why: Each role sees what its work needs. A clerk pays vendors, for example, without seeing their bank accounts.
fix: Do what you can without it, and tell your user which role to ask for the rest.
landed: nothing
retry: never
does_not_mean: The record is missing or empty, or another tool will show it.
fields:
  allowed_roles: The roles that may use the tool.
see: [topic.roles]
tags: [roles]
# The point of the example is a tool that this role is not shown.
lint: {ignore: [unlisted_tool]}
examples:
  - title: A clerk asks for a vendor's bank account
    executor: mcp-clerk
    before:
      tool: get_bank_account
      args: {vendor_id: 102}
      expect: {lacks: XX00}
    after:
      tool: pay_invoice
      args: {invoice: INV-2041}
      expect: {json: {vendor_id: 102, state: paid}, lacks: XX00}
      note: Paying the vendor does not need its account number.
