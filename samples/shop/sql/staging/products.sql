CREATE VIEW staging.products AS
SELECT id AS product_id, title, category, cost_cents / 100 AS cost, supplier_id
FROM raw.products;
