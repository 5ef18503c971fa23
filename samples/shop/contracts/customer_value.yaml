name: customer_value
namespace: mart
version: 2.0.0
description: What each customer has spent, for campaigns.
owner: marketing
primary_key: [customer_id]
schema:
  - name: customer_id
    type: integer
    required: true
  - name: email_hash
    type: string
    required: true
    masks: [pii]
    description: A pseudonym, for matching with advertising audiences.
  - name: lifetime_value
    type: float
    required: true
    min: 0
    description: The sum of the customer's orders.
  - name: segment
    type: string
    required: true
    allowed: [loyal, occasional, prospect]
checks:
  - name: buyers_have_an_order_date
    kind: expr
    expr: segment = 'prospect' OR last_order IS NOT NULL
