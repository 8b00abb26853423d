{{ config(contract={'enforced': true}) }}
select price, product from {{ ref('prices') }}
