snapshots:
  - name: customer_history
    columns:
      - name: dbt_scd_id
        data_tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - unique:
              config: {where: dbt_valid_to is null}
  - name: order_history
    relation: ref('stg_orders')
    config:
      unique_key: [order_id, customer_id]
      strategy: check
      check_cols: [status]
      hard_deletes: new_record
      snapshot_meta_column_names: {dbt_valid_from: since}
  - name: customer_days
    relation: ref('customer_visits')
    config: {unique_key: customer_id, strategy: timestamp, updated_at: seen_on}
  - name: customer_moments
    relation: ref('customer_visits')
    config: {unique_key: customer_id, strategy: timestamp, updated_at: seen_at}
  - name: customer_countries
    relation: ref('stg_customers')
    config: {unique_key: customer_id, strategy: check, check_cols: [country_code], updated_at: updated_at}
