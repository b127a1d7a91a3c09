# Unpacks nested JSON from sensors into a table with one row a day and a column for each room.
format: 1
name: Sensor readings
tables:
  - name: readings
    source: {type: ndjson, path: readings.ndjson}
    steps:
      - type: flatten_json
        name: The sensor's room
        column: sensor
        columns: [{name: room}]
      - type: explode_json
        name: A row for each reading
        column: readings
        into: reading
      - type: flatten_json
        name: Kind and value
        column: reading
        columns:
          - {name: kind}
          - {name: value, type: decimal, scale: 1}
    target: {type: ndjson, path: out/readings.ndjson}
  - name: temperatures
    source: {type: table, table: readings}
    steps:
      - type: filter
        name: Temperatures only
        condition: kind = 'temperature'
      - type: pivot
        name: Each room's daily mean
        group_by: [day]
        column: room
        values: [Cold store, Kitchen, Pantry]
        formula: round(avg(value), 2)
    target: {type: csv, path: out/temperatures.csv}
