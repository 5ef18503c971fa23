CREATE VIEW report.monthly_growth AS
WITH months AS (
    SELECT DATE_TRUNC('month', day) AS month, SUM(revenue) AS revenue, SUM(new_customers) AS new_customers
    FROM mart.daily_sales
    WHERE day >= DATE '{{ reporting_start }}'
    GROUP BY 1
)
SELECT *, revenue / LAG(revenue) OVER (ORDER BY month) - 1 AS growth
FROM months;
