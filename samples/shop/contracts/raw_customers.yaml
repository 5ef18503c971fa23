name: customers
namespace: raw
version: 1.0.0
description: One row for each person with an account.
owner: crm
primary_key: [id]
schema:
  - name: id
    type: integer
    required: true
    description: The customer's number in the CRM.
  - name: full_name
    type: string
    required: true
    tags: [pii]
  - name: email
    type: string
    required: true
    pattern: '^[^@ ]+@[^@ ]+$'
    tags: [pii]
  - name: country
    type: string
    required: true
    nullable: true
    pattern: '^[A-Z]{2}$'
    description: An ISO 3166 code, where the customer gave one.
  - name: signed_up
    type: date
    required: true
    description: The day on which the account was opened.
