sources:
  - name: desk
    schema: main
    meta: {owner: front-desk}
    tables:
      - name: members
        description: Everyone who holds a card.
        columns:
          - name: id
            data_tests: [unique]
          - name: email
            description: Where reminders go.
            config: {tags: [pii]}
