CREATE VIEW staging.order_lines AS
SELECT order_id, product_id, quantity, price_cents / 100 AS price
FROM raw.order_items
WHERE quantity > 0;
