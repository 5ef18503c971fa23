# The columns of this project's sources. `lineagekit pull` rewrites those it finds.
data/customers.csv:
  customer_id: int64
  name: string
  country: string
  is_test: boolean
data/orders.csv:
  order_id: int64
  customer_id: int64
  amount: float64
  discount: float64
  status: string
