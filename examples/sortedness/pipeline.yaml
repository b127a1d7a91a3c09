# Measures how sorted a file is (Spearman's rho): 1 is in order, 0 is shuffled and -1 is reversed.
format: 1
name: How sorted is this file?
tables:
  - name: sortedness
    source: {type: csv, path: stock.csv}
    steps:
      - type: row_number
        name: Place in the file
        column: place
      - type: sort
        name: Sort by article
        by: [{column: article}]
      - type: row_number
        name: Place when sorted
        column: rank
      - type: aggregate
        name: Compare the two places
        columns:
          n: count(*)
          squared_distances: sum((place - rank) * (place - rank))
      - type: calculated_column
        name: Spearman's rho
        column: rho
        formula: round(1 - 6.0 * squared_distances / n / (n * n - 1), 6)
    target: {type: csv, path: out/sortedness.csv}
    tests:
      - name: In order
        given: [{article: a}, {article: b}, {article: c}]
        expect: [{rho: 1}]
      - name: Reversed
        given: [{article: c}, {article: b}, {article: a}]
        expect: [{rho: -1}]
      - name: One pair swapped
        given: [{article: b}, {article: a}, {article: c}]
        expect: [{rho: 0.5}]
