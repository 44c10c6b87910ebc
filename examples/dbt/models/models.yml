models:
  - name: paid_orders
    description: Orders that weren't cancelled.
    config:
      event_time: ordered_at
    columns:
      - name: amount
        description: What the customer paid.
  - name: daily_sales
    description: Sales for each day and country.
    columns:
      - name: total
        description: The sum of the day's orders.
        data_tests: [not_null]
  - name: order_status
    columns:
      - name: order_id
        description: The shop's own number.
        data_tests: [unique]
