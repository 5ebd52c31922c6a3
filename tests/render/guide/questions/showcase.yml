# Model-written and model-labelled, before the search was tuned. The search's settings were chosen on this set.
# An answer is right if it holds one of the question's phrases.
catalog: catalog
answerable:
  How long may health data be kept?: [three years at most]
  How long is an ordinary dataset kept in the archive?: [kept for ten years]
  Can I undo archiving a dataset?: ["It cannot be undone: no tool"]
  Who is allowed to archive?: [Only a manager may archive, bank accounts and the archive]
  Which column names count as health data?: ["allergy, diagnosis, disability"]
  Where do I get the consent reference?: [Ask your user for the reference]
  Someone changed their mind about consent: [may withdraw their consent]
  Does a staff number identify a person?: [A staff number counts]
  What should I check after archiving?: [Report these four]
  How do I make a stacked bar chart?: ["`stack: total`", "`none`, `total` or `percent`"]
  What chart types are there?: ["`bar`, `line` or `area`"]
  How do I set the colour of a series?: [A CSS colour, "`backgroundColor`"]
  How do I add a row to a table?: ["`append_row`"]
  Why can't I delete the only tab in a workbook?: [has nothing to open]
  What is if_text for?: [lands only if the block still reads]
  Someone else edited the block while I was working on it: [Work your change into, gives you the block as it stands]
  Is a batch of edits rolled back when one fails?: [is not a transaction, "was applied, and stays", land one by one]
  Is replace_text case sensitive?: [down to letter case]
  How do I find a vendor's id?: ["`search_vendors`"]
  Is it safe to resend a payment after a timeout?: [it is safe to resend, Treat the step as done]
  Above what amount does an invoice need a purchase order?: [over 500 USD]
  Who do I tell about an invoice with no purchase order?: ["`report_invoice`"]
  Can a clerk see bank accounts?: [but not bank accounts, without seeing their bank accounts]
  Can I switch to another role?: [no call changes it]
  How are meals abroad reimbursed?: ["`claim_per_diem`", swapped for a daily rate]
  How many refunds trigger a fraud review?: [third refund in 30 days]
  What do I tell the customer when a refund is held?: [Do not mention fraud]
  Would a smaller refund go through?: [a smaller refund would pass, of any size]
  What is the maximum number of runs that list_runs returns?: [up to 50 runs]
  My scheduled task has disappeared. Should I set it up again?: [run twice]
  How do I look at a task from another conversation?: [Resend with that, naming that conversation, you name another]
  The books are busy. What now?: [Wait a few seconds]
  Why was my unknown argument not just ignored?: [could drop a guard]
  Can I open a document by its title?: [never by their title]
  Are documents locked while someone edits them?: [nothing is ever locked, Edits now carry]
  I got a 503: [Wait a few seconds]
unanswerable:
  # Near the catalog's subject.
  - How do I cancel a scheduled task?
  - Can I pay an invoice in euros?
  - How do I export a chart as a PNG image?
  - What is the mileage rate for driving my own car?
  - How do I restore an earlier version of a document?
  - Is the archive encrypted?
  - How do I change a vendor's postal address?
  - Can a cell hold a formula?
  # Far from it.
  - How do I reset my password?
  - What is the weather in Osaka tomorrow?
  - How do I deploy to Kubernetes?
  - What is the rate limit of the API?
