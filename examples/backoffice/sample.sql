-- The books of Wrenfield Instruments, which does not exist. Nor do its vendors, customers or rates.
INSERT INTO books VALUES ('2026-03-16', 'United States');

INSERT INTO document VALUES ('launch-plan', 'Launch plan for the Model 7 barometer'), ('handbook', 'Office handbook');
INSERT INTO block VALUES
  ('launch-plan', 'goal', 'Ship 400 barometers in the first quarter.'),
  ('launch-plan', 'date', 'We launch on 4 May.'),
  ('launch-plan', 'price', 'The list price is $180.'),
  ('handbook', 'hours', 'The workshop opens at 8:00.'),
  ('handbook', 'visitors', 'Visitors sign in at the front desk.');

INSERT INTO workbook VALUES ('sales', 'Units sold'), ('scratch', 'Scratch pad');
INSERT INTO tab VALUES
  ('sales', 'Units', '[["Month", "Barometers", "Sextants"], ["January", 120, 45], ["February", 135, 38]]'),
  ('sales', 'Returns', '[["Month", "Returned"], ["January", 3], ["February", 5]]'),
  ('scratch', 'Draft', '[["Idea", "Cost"], ["Brass finish", 12]]');

INSERT INTO bank_account VALUES
  (101, 'Example Savings', 'XX00 0000 0101'), (102, 'Example Savings', 'XX00 0000 0102'),
  (103, 'Specimen Trust', 'XX00 0000 0103'), (104, 'Specimen Trust', 'XX00 0000 0104'),
  (105, 'Example Savings', 'XX00 0000 0105'), (106, 'Specimen Trust', 'XX00 0000 0106');
INSERT INTO policy VALUES
  ('AP-4', 'An invoice over 500 USD is paid only against a purchase order raised before the work began.', 500,
   'purchasing lead');
INSERT INTO invoice VALUES
  ('INV-2041', 102, 3200, 'PO-880', 'open'),
  ('INV-2042', 106, 4800, NULL, 'open'),
  ('INV-2043', 104, 140, NULL, 'open');

INSERT INTO report VALUES ('EXP-31', 'Trade fair in Osaka', 'draft'), ('EXP-32', 'Dealer visit in Ohio', 'draft');
INSERT INTO expense VALUES
  ('EXP-31', 1, '2026-03-02', 'travel', 'Japan', 1240),
  ('EXP-31', 2, '2026-03-03', 'meal', 'Japan', 18),
  ('EXP-31', 3, '2026-03-03', 'meal', 'Japan', 54),
  ('EXP-31', 4, '2026-03-04', 'meal', 'Japan', 41),
  ('EXP-32', 1, '2026-03-09', 'travel', 'United States', 210),
  ('EXP-32', 2, '2026-03-09', 'meal', 'United States', 26);
INSERT INTO per_diem VALUES ('Japan', 76), ('Portugal', 58), ('Canada', 64);

INSERT INTO dataset (dataset, state, records) VALUES
  ('workshop-injuries-2025', 'live', '[
    {"employee": "E-017", "month": "2025-04", "diagnosis": "sprained wrist", "sick_days": 3},
    {"employee": "E-042", "month": "2025-09", "diagnosis": "solder burn", "sick_days": 1}]'),
  ('parts-orders-2025', 'live', '[
    {"part": "aneroid cell", "month": "2025-02", "quantity": 500},
    {"part": "brass bezel", "month": "2025-06", "quantity": 650}]');

INSERT INTO sale VALUES
  ('S-900', 'C-77', 95), ('S-901', 'C-77', 180), ('S-902', 'C-77', 180), ('S-903', 'C-77', 360),
  ('S-904', 'C-12', 180);
-- Too old to count towards a review.
INSERT INTO refund VALUES (1, 'S-900', '2026-01-05', 95);

INSERT INTO task VALUES
  ('T-1', 'month-end', 'Reconcile the bank feed', 'daily at 06:00', NULL),
  ('T-2', 'month-end', 'Send the February statements', 'once', '2026-03-02'),
  ('T-3', 'model-7-launch', 'Count the pre-orders', 'Mondays at 09:00', NULL);
INSERT INTO run VALUES ('T-2', '2026-03-02', 'ok'), ('T-3', '2026-03-09', 'ok'), ('T-3', '2026-03-16', 'ok');
WITH RECURSIVE past(days) AS (SELECT 0 UNION ALL SELECT days + 1 FROM past WHERE days < 364)
INSERT INTO run
SELECT 'T-1', date(business_date, -days || ' days'), iif(days % 100 = 40, 'failed', 'ok') FROM past, books;
