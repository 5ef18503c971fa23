MODEL (
  name library.fines,
  kind VIEW,
  owner finance,
  grain branch
);

SELECT
  branches.name AS branch,
  @EACH(@formats, kind -> SUM(CASE WHEN loans.format = kind THEN loans.fine END) AS @{kind}_fines)
FROM library.loans AS loans
JOIN library.branches AS branches ON branches.id = loans.branch_id
GROUP BY branches.name
