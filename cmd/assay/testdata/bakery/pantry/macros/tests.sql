{% test unique_combination_of_columns(model, combination_of_columns) %}
select {{ combination_of_columns | join(', ') }} from {{ model }} group by all having count(*) > 1
{% endtest %}

{% test at_least(model, column_name, floor) %}
select * from {{ model }} where {{ column_name }} < {{ floor }}
{% endtest %}

{% test same_count(model, other) %}
{{ config(fail_calc='sum(gap)') }}
select abs((select count(*) from {{ model }}) - (select count(*) from {{ other }})) as gap
{% endtest %}

{% macro euros(cents) %}cast({{ cents }} / 100 as decimal(12, 2)){% endmacro %}
