{{ config(
    materialized='incremental', incremental_strategy='microbatch',
    event_time='ordered_at', batch_size='year', begin='2025-01-01', lookback=100
) }}

SELECT order_id, ordered_at, amount FROM {{ ref('paid_orders') }}
