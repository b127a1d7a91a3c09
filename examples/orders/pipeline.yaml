# Works out each order's total and keeps the large ones. A good place to start.
format: 1
name: Large orders
parameters:
  minimum: 50
tables:
  - name: orders
    source: {type: csv, path: orders.csv}
    steps:
      - type: calculated_column
        name: Total after discount
        column: total
        formula: round(price * quantity * (1 - coalesce(discount, 0)), 2)
      - type: filter
        name: Large and not cancelled
        condition: total >= $minimum AND status <> 'cancelled'
      - type: select_columns
        name: Columns for the report
        columns: [order_id, day, article, quantity, total]
    target: {type: csv, path: out/large_orders.csv}
