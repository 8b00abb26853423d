models:
  - name: customers
    description: Everyone who has an account.
    data_tests:
      - pantry.same_count:
          arguments: {other: ref('stg_customers')}
    columns:
      - name: customer_id
        data_tests: [unique, not_null]
      - name: spent
        description: Paid orders, in euros.
  - name: orders
    data_tests:
      - pantry.same_count:
          arguments: {other: ref('stg_orders')}
          config: {error_if: ">5"}
  - name: daily_orders
    data_tests:
      - pantry.unique_combination_of_columns:
          arguments: {combination_of_columns: [day, customer_id]}
  - name: price_list
    columns:
      - name: product
        data_type: varchar
        constraints: [{type: primary_key}]
      - name: price
        data_type: decimal(6,2)
        constraints: [{type: not_null}, {type: check, expression: price > 0}]
  - name: calendar
    time_spine: {standard_granularity_column: date_day}
    columns:
      - {name: date_day, granularity: day}

exposures:
  - name: morning_report
    type: dashboard
    description: What sold yesterday.
    url: https://example.com/morning
    owner: {name: Sales}
    depends_on: [ref('orders'), ref('customers'), metric('revenue')]

semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_at}
    entities:
      - {name: order, type: primary, expr: order_id}
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: status, type: categorical}
    measures:
      - {name: cents, agg: sum}
      - {name: items, agg: sum}
      - {name: order_count, agg: sum, expr: "1"}
      - {name: buyers, agg: count_distinct, expr: customer_id}

metrics:
  - {name: revenue, label: Revenue, description: In cents., type: simple, type_params: {measure: cents}}
  - {name: items_sold, label: Items sold, type: simple, type_params: {measure: items}}
  - {name: order_count, label: Orders, type: simple, type_params: {measure: order_count}}
  - {name: buyers, label: Buyers, type: simple, type_params: {measure: buyers}}
  - name: paid_revenue
    label: Paid revenue
    type: simple
    type_params: {measure: cents}
    filter: "{{ Dimension('order__status') }} = 'paid'"
  - {name: item_price, label: Item price, type: ratio, type_params: {numerator: revenue, denominator: items_sold}}
  - {name: running_revenue, label: Running revenue, type: cumulative, type_params: {measure: cents}}

unit_tests:
  - name: only_paid_orders_count
    description: An open order is not spent money.
    model: spend
    given:
      - input: ref('paid_orders')
        format: sql
        rows: select 1 as customer_id, 250 as cents union all select 1, 50
    expect:
      rows:
        - {customer_id: 1, cents: 300}
  - name: orders_are_renamed
    model: stg_orders
    given:
      - input: source('shop', 'orders')
        rows:
          - {id: 1, status: paid, ordered_at: 2025-01-01 10:00:00}
          - {id: 2}
    expect:
      format: csv
      rows: |
        order_id,status,ordered_at
        1,paid,2025-01-01 10:00:00
        2,,
  - name: only_changed_orders_load
    model: orders
    overrides:
      macros: {is_incremental: true}
    given:
      - input: ref('stg_orders')
        rows:
          - {order_id: 1, updated_at: 2025-01-01}
          - {order_id: 2, updated_at: 2025-01-03}
      - input: this
        rows:
          - {order_id: 1, updated_at: 2025-01-01}
    expect:
      rows:
        - {order_id: 2}
