name: orders
namespace: raw
version: 1.2.0
description: One row for each order, cancelled ones included.
owner: checkout
strict: true
primary_key: [id]
schema:
  - name: id
    type: integer
    required: true
    description: The order number that the customer sees.
  - name: customer_id
    type: integer
    required: true
    references: raw.customers.id
    description: The customer's number in the CRM.
  - name: status
    type: string
    required: true
    allowed: [paid, shipped, cancelled]
  - name: ordered_on
    type: date
    required: true
    description: The day of checkout.
  - name: discount
    type: float
    required: true
    nullable: true
    min: 0
    max: 0.5
    description: The fraction taken off the price.
volume_bounds:
  min_rows: 1
