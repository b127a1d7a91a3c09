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
    tests:
      - name: Each reading gets a row
        given:
          - day: 2024-01-01
            sensor: {room: Pantry}
            readings: [{kind: temperature, value: 14.5}, {kind: humidity, value: 40}]
        expect:
          - {room: Pantry, kind: temperature, value: 14.5}
          - {room: Pantry, kind: humidity, value: 40.0}
      - name: A reading that is no number stops the run
        given:
          - {day: 2024-01-01, sensor: {room: Pantry}, readings: [{kind: temperature, value: broken}]}
        error: not a decimal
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
    tests:
      - name: Humidity does not enter the mean
        given:
          - {day: 2024-01-01, room: Kitchen, kind: temperature, value: 20.0}
          - {day: 2024-01-01, room: Kitchen, kind: temperature, value: 20.5}
          - {day: 2024-01-01, room: Kitchen, kind: humidity, value: 55.0}
        expect:
          - {day: 2024-01-01, Cold store: null, Kitchen: 20.25, Pantry: null}
