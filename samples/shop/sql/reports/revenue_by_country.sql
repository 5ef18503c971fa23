CREATE VIEW report.revenue_by_country AS
SELECT
    country,
    COUNT(*) AS customers,
    SUM(lifetime_value) AS revenue,
    SUM(lifetime_value) FILTER (WHERE segment = 'loyal') AS loyal_revenue,
    RANK() OVER (ORDER BY SUM(lifetime_value) DESC) AS revenue_rank
FROM mart.customer_value
GROUP BY country;
