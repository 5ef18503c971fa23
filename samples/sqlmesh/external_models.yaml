- name: raw.loans
  description: One row for each item that is lent.
  columns:
    id: INT
    member_id: INT
    branch_id: INT
    format: TEXT
    days_late: INT
    lent_on: DATE
- name: raw.members
  columns:
    id: INT
    email: TEXT
    plan: TEXT
    updated_at: TIMESTAMP
