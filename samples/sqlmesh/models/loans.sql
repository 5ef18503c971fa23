/* Each loan, with its fine. */
MODEL (
  name library.loans,
  kind INCREMENTAL_BY_TIME_RANGE (time_column lent_on),
  owner circulation,
  grain id,
  audits (accepted_values(column := format, is_in := @formats), fine_is_capped(most := 20))
);

SELECT
  @STAR(raw.loans, exclude := [days_late]),
  @at_least_zero(days_late) * @daily_fine AS fine -- In euros.
FROM raw.loans
WHERE lent_on BETWEEN @start_date AND @end_date
