-- The files in data/, as the loader lands them.

CREATE TABLE raw.customers (
    id BIGINT,
    full_name VARCHAR,
    email VARCHAR,
    country VARCHAR,
    signed_up DATE
);

CREATE TABLE raw.orders (
    id BIGINT,
    customer_id BIGINT,
    status VARCHAR,
    ordered_on DATE,
    discount DOUBLE
);

CREATE TABLE raw.order_items (
    order_id BIGINT,
    product_id BIGINT,
    quantity BIGINT,
    price_cents BIGINT
);

CREATE TABLE raw.products (
    id BIGINT,
    title VARCHAR,
    category VARCHAR,
    cost_cents BIGINT,
    supplier_id BIGINT
);
