{{ config(materialized='incremental', incremental_strategy='append', partitioned_by='day') }}

SELECT day, page FROM {{ source('raw', 'clicks') }}
{% if is_incremental() %}
WHERE day > (SELECT max(day) FROM {{ this }})
{% endif %}
