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
    tests:
      - name: A line is cleaned, and its place carried down
        given:
          - {Ort: 01067 Dresden, Rechnungs-Nr.: RE-0001, Datum: 04.06.2024, Betrag: "1.246,57", Bezahlt: J}
          - {Ort: null, Rechnungs-Nr.: RE-0002, Datum: 21.07.2024, Betrag: "0,50", Bezahlt: nein}
          - {Ort: null, Rechnungs-Nr.: RE-0002, Datum: 21.07.2024, Betrag: "0,50", Bezahlt: nein}
        expect:
          - {postcode: "01067", town: Dresden, invoice: RE-0001, day: 2024-06-04, amount: 1246.57, paid: true}
          - {postcode: "01067", town: Dresden, invoice: RE-0002, day: 2024-07-21, amount: 0.50, paid: false}
      - name: An impossible date and a negative amount are set aside
        given:
          - {Ort: 01067 Dresden, Rechnungs-Nr.: RE-0001, Datum: 31.02.2024, Betrag: "1,00", Bezahlt: ja}
          - {Ort: 01067 Dresden, Rechnungs-Nr.: RE-0002, Datum: 01.02.2024, Betrag: "-1,00", Bezahlt: ja}
        expect: []
        rejected: 2
