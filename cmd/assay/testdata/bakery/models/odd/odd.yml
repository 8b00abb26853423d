models:
  - name: select
    columns:
      - {name: type, data_tests: [unique, not_null]}
      - {name: func, description: A keyword.}
      - {name: Relation, description: The name of the embedded field.}
      - {name: unit price, quote: true, data_tests: [not_null]}
      - {name: unit_price, data_tests: [not_null]}
      - {name: 2nd, description: Starts with a digit.}
