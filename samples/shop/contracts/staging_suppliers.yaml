name: suppliers
namespace: staging
version: 1.0.0
description: One row for each supplier, whatever shape the purchasing export has this month.
owner: purchasing
strict: true
primary_key: [supplier_id]
schema:
  - name: supplier_id
    type: integer
    required: true
  - name: name
    type: string
    required: true
  - name: signed_on
    type: date
    format: dd/MM/yyyy
    required: true
    description: The day on which the supply agreement was signed.
  - name: active
    type: boolean
    required: true
  - name: lead_days
    type: integer
    min: 0
    description: Days from order to delivery, where the supplier states them.
