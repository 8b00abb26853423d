sources:
  - name: shop
    schema: raw
    tables:
      - name: customers
        description: Customers as landed.
        config:
          loaded_at_field: updated_at
          freshness:
            warn_after: {count: 12, period: hour}
        columns:
          - name: id
            data_tests: [unique, not_null]
      - name: orders
        identifier: Order Feed
        columns:
          - name: customer_id
            data_tests:
              - relationships:
                  arguments: {to: ref('stg_customers'), field: customer_id}
          - name: id
            data_tests:
              - relationships:
                  arguments: {to: ref('stg_orders'), field: order_id}
      - name: oven_readings
        config:
          event_time: read_at
      - name: refunds
        description: Not landed yet.
        config:
          loaded_at_field: refunded_at
          freshness:
            error_after: {count: 1, period: day}
  - name: files
    tables:
      - name: suppliers
        config:
          meta: {external_location: files/suppliers.csv}
      - name: suppliers_as_text
        config:
          meta: {external_location: "read_csv('files/suppliers.csv', all_varchar = true)"}
        columns:
          - name: name
            data_tests: [not_null]
