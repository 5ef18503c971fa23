models:
  - name: member_balances
    description: What each member owes.
    config:
      contract: {enforced: true}
      meta: {owner: finance}
      tags: [billing]
    columns:
      - name: member_id
        data_type: integer
        constraints: [{type: not_null}]
        data_tests: [unique]
      - name: email
        data_type: varchar
      - name: branch
        data_type: varchar
        data_tests:
          - accepted_values:
              arguments: {values: [north, south]}
      - name: owed_cents
        data_type: bigint
        description: Fines not yet paid.

  - name: fines
    columns:
      - name: member_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_members')", field: member_id}

exposures:
  - name: fines_dashboard
    type: dashboard
    owner: {name: finance, email: finance@example.com}
    depends_on: ["ref('member_balances')"]
