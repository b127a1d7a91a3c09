# Cleans a messy German invoice export, and sets faulty rows aside with their reasons.
format: 1
name: Clean a German export
tables:
  - name: invoices
    source: {type: csv, path: rechnungen.csv}
    steps:
      - type: rename_columns
        name: English names
        columns: {Ort: place, Rechnungs-Nr.: invoice, Datum: day, Betrag: amount, Bezahlt: paid}
      - type: fill_down
        name: The place on every row
        columns: [place]
      - type: split_column
        name: Postcode and town
        column: place
        separator: " "
        into: [postcode, town]
      - type: remove_duplicates
        name: Lines exported twice
      - type: change_type
        name: Read the dates
        column: day
        to: date
        format: dd.MM.yyyy
        on_error: reject
      - type: change_type
        name: Read the amounts
        column: amount
        to: decimal
        locale: de-DE
        scale: 2
        on_error: reject
      - type: replace_values
        name: Yes and no
        column: paid
        values: {ja: "true", J: "true", nein: "false", N: "false"}
        unlisted: fail
        on_error: reject
      - type: change_type
        name: Paid as true or false
        column: paid
        to: boolean
      - type: check
        name: Check numbers and amounts
        rules:
          - {column: invoice, required: true, unique: true, pattern: 'RE-\d{4}'}
          - {column: amount, minimum: 0}
        on_error: reject
    target: {type: csv, path: out/invoices.csv}
    rejects: {type: ndjson, path: out/rejects.ndjson}
