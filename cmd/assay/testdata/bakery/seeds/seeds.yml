seeds:
  - name: countries
    description: Where the bakery delivers.
    config:
      column_types: {dial: varchar}
    columns:
      - name: code
        data_tests: [unique, not_null]
  - name: prices
    config:
      delimiter: ";"
      column_types: {price: "decimal(6,2)"}
