/* Every plan that a member has had. */
MODEL (
  name library.members,
  kind SCD_TYPE_2_BY_TIME (unique_key id),
  owner membership
);

SELECT id, plan, updated_at
FROM raw.members
