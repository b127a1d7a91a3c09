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
