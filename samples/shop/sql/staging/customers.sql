CREATE VIEW staging.customers AS
SELECT
    id AS customer_id,
    TRIM(full_name) AS name,
    LOWER(email) AS email,
    COALESCE(country, 'unknown') AS country,
    signed_up
FROM raw.customers;
