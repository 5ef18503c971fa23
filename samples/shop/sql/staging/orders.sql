CREATE TABLE staging.orders AS
WITH totals AS (
    SELECT order_id, SUM(quantity * price_cents) / 100 AS gross
    FROM raw.order_items
    GROUP BY order_id
)
SELECT
    o.id AS order_id,
    o.customer_id,
    o.ordered_on,
    t.gross * (1 - COALESCE(o.discount, 0)) AS amount,
    ROW_NUMBER() OVER (PARTITION BY o.customer_id ORDER BY o.ordered_on, o.id) AS order_number
FROM raw.orders AS o
JOIN totals AS t ON t.order_id = o.id
WHERE o.status <> 'cancelled';
