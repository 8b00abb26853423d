models:
  - name: stg_customers
    description: |
      Customers, with "plain" names.
      See `country_code`.
    columns:
      - name: customer_id
        description: The till's id, never `0`.
        data_tests: [unique, not_null]
      - name: country_code
        data_tests:
          - not_null:
              config: {severity: warn}
          - relationships:
              arguments: {to: ref('countries'), field: code}
              config: {error_if: ">1"}
      - name: favourite_order
        data_tests:
          - unique
          - relationships:
              arguments: {to: ref('stg_orders'), field: order_id}
      - name: renamed_long_ago
        description: The model has no such column.
  - name: stg_orders
    data_tests:
      - unique:
          arguments: {column_name: "customer_id || '-' || ordered_at"}
    columns:
      - name: order_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: ref('stg_customers'), field: customer_id}
      - name: status
        data_tests:
          - accepted_values:
              arguments: {values: [open, paid]}
              config: {severity: warn}
          - accepted_values:
              name: large_orders_are_not_lost
              arguments: {values: [open, paid]}
              config: {where: cents > 1000}
      - name: items
        data_tests:
          - accepted_values:
              arguments: {values: [1, 2, 3], quote: false}
      - name: cents
        data_tests:
          - pantry.at_least:
              arguments: {floor: 400}
              config: {severity: warn, warn_if: ">=2"}
