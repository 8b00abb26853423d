-- depends_on: {{ ref('weekdays') }}
select {{ ref('select') }}."type", '{{ ref("select").name }}' as origin from {{ ref('select') }}
