apiVersion: v3.1.0
kind: DataContract
id: raw.catalogue
name: catalogue
domain: raw
version: 1.0.0
status: active
description:
  purpose: What the shop sells, and what each order holds.
team:
  members:
    - username: merchandising
      role: Owner
schema:
  - name: products
    description: One row for each product on sale.
    properties:
      - name: id
        logicalType: integer
        primaryKey: true
      - name: title
        logicalType: string
        required: true
        description: The name shown in the shop.
      - name: category
        logicalType: string
        quality:
          - metric: invalidValues
            arguments:
              validValues: [home, toys, office]
            mustBe: 0
            severity: warning
            dimension: conformity
      - name: cost_cents
        logicalType: integer
        logicalTypeOptions:
          exclusiveMinimum: 0
      - name: supplier_id
        logicalType: integer
  - name: order_items
    description: One row for each product in an order.
    properties:
      - name: order_id
        logicalType: integer
        primaryKey: true
        primaryKeyPosition: 1
      - name: product_id
        logicalType: integer
        primaryKey: true
        primaryKeyPosition: 2
        relationships:
          - to: products.id
      - name: quantity
        logicalType: integer
        required: true
        logicalTypeOptions:
          minimum: 1
      - name: price_cents
        logicalType: integer
        required: true
        description: The price of one unit, before any discount.
        logicalTypeOptions:
          minimum: 0
