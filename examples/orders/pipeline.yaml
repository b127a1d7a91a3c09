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
    tests:
      - name: The discount decides whether an order is large
        columns: {day: date}
        given:
          - {order_id: 1, day: 2024-01-01, article: Pan, price: 25.00, quantity: 2, discount: null, status: paid}
          - {order_id: 2, day: 2024-01-01, article: Pan, price: 25.00, quantity: 2, discount: 0.05, status: paid}
          - {order_id: 3, day: 2024-01-02, article: Pot, price: 33.35, quantity: 2, discount: 0.25, status: open}
        parameters: {minimum: 50}
        expect:
          - {order_id: 1, total: 50.00}
          - {order_id: 3, total: 50.03}
      - name: Cancelled orders are left out
        given:
          - {order_id: 1, day: 2024-01-01, article: Pan, price: 99.00, quantity: 9, discount: 0, status: cancelled}
        expect: []
