{{ config(materialized='incremental', incremental_strategy='delete+insert', unique_key='country') }}

SELECT country, sum(amount) AS total FROM {{ ref('paid_orders') }} GROUP BY country
