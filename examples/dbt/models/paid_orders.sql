SELECT order_id, ordered_at, country, amount
FROM {{ source('raw', 'orders') }}
WHERE status <> 'cancelled'
