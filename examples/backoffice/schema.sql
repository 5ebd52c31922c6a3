-- Amounts are whole US dollars. Dates are ISO text.

-- Rules that count days use the business date of the books, never the clock.
CREATE TABLE books (business_date TEXT NOT NULL, home_country TEXT NOT NULL);
CREATE TABLE journal (entry INTEGER PRIMARY KEY, tool TEXT NOT NULL, role TEXT NOT NULL, rows_changed INT NOT NULL);

CREATE TABLE document (doc TEXT PRIMARY KEY, title TEXT NOT NULL);
CREATE TABLE block (doc TEXT REFERENCES document, block TEXT, text TEXT NOT NULL, PRIMARY KEY (doc, block));
CREATE TABLE workbook (workbook TEXT PRIMARY KEY, title TEXT NOT NULL);
-- `cells` is a JSON list of rows. The first row names the columns.
CREATE TABLE tab (workbook TEXT REFERENCES workbook, tab TEXT, cells TEXT NOT NULL, PRIMARY KEY (workbook, tab));
CREATE TABLE chart (chart INTEGER PRIMARY KEY, workbook TEXT REFERENCES workbook, spec TEXT NOT NULL);

CREATE TABLE vendor (vendor_id INTEGER PRIMARY KEY, name TEXT NOT NULL, terms TEXT NOT NULL);
CREATE TABLE bank_account (vendor_id INTEGER PRIMARY KEY REFERENCES vendor, bank TEXT NOT NULL, account TEXT NOT NULL);
CREATE TABLE policy (policy TEXT PRIMARY KEY, text TEXT NOT NULL, limit_usd INT NOT NULL, owner TEXT NOT NULL);
CREATE TABLE invoice (
  invoice TEXT PRIMARY KEY, vendor_id INT REFERENCES vendor, amount_usd INT NOT NULL, purchase_order TEXT,
  state TEXT NOT NULL
);
CREATE TABLE notice (notice INTEGER PRIMARY KEY, recipient TEXT NOT NULL, invoice TEXT REFERENCES invoice, text TEXT);

CREATE TABLE report (report TEXT PRIMARY KEY, purpose TEXT NOT NULL, state TEXT NOT NULL);
CREATE TABLE expense (
  report TEXT REFERENCES report, line INT, day TEXT NOT NULL, category TEXT NOT NULL, country TEXT NOT NULL,
  amount_usd INT NOT NULL, PRIMARY KEY (report, line)
);
CREATE TABLE per_diem (country TEXT PRIMARY KEY, rate_usd INT NOT NULL);

-- `records` is a JSON list of objects.
CREATE TABLE dataset (
  dataset TEXT PRIMARY KEY, records TEXT NOT NULL, state TEXT NOT NULL, consent TEXT, keep_until TEXT
);

CREATE TABLE sale (sale TEXT PRIMARY KEY, customer TEXT NOT NULL, amount_usd INT NOT NULL);
CREATE TABLE refund (refund INTEGER PRIMARY KEY, sale TEXT REFERENCES sale, day TEXT NOT NULL, amount_usd INT NOT NULL);
CREATE TABLE review (
  review TEXT PRIMARY KEY, customer TEXT NOT NULL UNIQUE, held_sale TEXT REFERENCES sale, held_usd INT NOT NULL,
  state TEXT NOT NULL, summary TEXT
);

CREATE TABLE task (
  task TEXT PRIMARY KEY, conversation TEXT NOT NULL, title TEXT NOT NULL, schedule TEXT NOT NULL, finished_on TEXT
);
CREATE TABLE run (task TEXT REFERENCES task, day TEXT, outcome TEXT NOT NULL, PRIMARY KEY (task, day));
