{{ config(materialized='table', partitioned_by='country_name', sorted_by='day') }}

SELECT ordered_at::DATE AS day, countries.name AS country_name, sum(amount) AS total
FROM {{ ref('paid_orders') }} AS orders
JOIN {{ ref('countries') }} AS countries ON countries.code = orders.country
GROUP BY ALL
