# Joins orders to their customers and totals the sales of each region.
format: 1
name: Sales by region
tables:
  - name: customers
    source: {type: csv, path: customers.csv}
  - name: sales
    source: {type: csv, path: orders.csv}
    steps:
      - type: filter
        name: Not cancelled
        condition: status <> 'cancelled'
      - type: calculated_column
        name: Total after discount
        column: total
        formula: round(price * quantity * (1 - coalesce(discount, 0)), 2)
      - type: join
        name: Look up the customer
        table: customers
        kind: left
        keys: {customer_id: id}
      - type: calculated_column
        name: Name the unknown region
        column: region
        formula: coalesce(region, 'Unknown')
      - type: aggregate
        name: Total each region
        group_by: [region]
        columns:
          orders: count(*)
          customers: count(DISTINCT customer_id)
          sales: sum(total)
          average_order: round(sales / orders, 2)
          unpaid: coalesce(sum(total) FILTER (WHERE status = 'open'), 0)
      - type: sort
        name: Best region first
        by: [{column: sales, descending: true}]
    target: {type: csv, path: out/sales_by_region.csv}
    tests:
      - name: An order without a known customer counts for the region Unknown
        given:
          - {customer_id: C1, price: 10.00, quantity: 1, discount: null, status: paid}
          - {customer_id: C1, price: 10.00, quantity: 2, discount: 0.25, status: open}
          - {customer_id: C1, price: 99.00, quantity: 1, discount: null, status: cancelled}
          - {customer_id: C9, price: 30.00, quantity: 1, discount: null, status: paid}
        tables:
          customers:
            given: [{id: C1, region: North}]
        expect:
          - {region: Unknown, orders: 1, customers: 1, sales: 30.00, average_order: 30.00, unpaid: 0}
          - {region: North, orders: 2, customers: 1, sales: 25.00, average_order: 12.50, unpaid: 15.00}
