name: orders
namespace: staging
version: 1.0.0
description: Orders that were not cancelled, with their amounts.
owner: analytics
primary_key: [order_id]
schema:
  - name: order_id
    type: integer
    required: true
  - name: amount
    type: float
    required: true
    min: 0
    description: What the customer paid, after the discount.
